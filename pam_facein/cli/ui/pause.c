#include "pam_facein/cli/ui/pause.h"

#include <stddef.h>

#define FIRST_PAUSE_MS 5000
#define DOUBLINGS_MAX 8

int64_t pause_after(uint32_t earlier, enum fi_reason outcome, const char *askpass)
{
    /* One wrong PIN is forgiven, unless an askpass gave it: a script would only repeat it. */
    if (earlier == 0 && outcome == FI_PIN_WRONG && askpass == NULL)
        return 0;
    return (int64_t)FIRST_PAUSE_MS << (earlier < DOUBLINGS_MAX ? earlier : DOUBLINGS_MAX);
}
