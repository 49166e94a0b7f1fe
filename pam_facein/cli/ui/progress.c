#include "pam_facein/cli/ui/progress.h"

#include <stdio.h>
#include <unistd.h>

#define USERS_PER_REDRAW 500

static int shown_width;

void progress_clear(void)
{
    if (shown_width > 0)
        fprintf(stderr, "\r%*s\r", shown_width, "");
    shown_width = 0;
}

void progress_count(size_t users, int percent)
{
    if (users == 0 || users % USERS_PER_REDRAW != 0 || !isatty(STDERR_FILENO))
        return;
    progress_clear();
    fflush(stdout);
    shown_width = percent < 0 ? fprintf(stderr, "%zu users", users)
                              : fprintf(stderr, "%zu users, %d%%", users, percent);
}

void progress_say(const char *text)
{
    if (shown_width <= 0)
        return;
    progress_clear();
    shown_width = fprintf(stderr, "%s", text);
}
