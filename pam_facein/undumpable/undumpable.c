/*
 * Preloaded into the window's dialogs. A pinentry or an askpass leaves its memory open to every
 * process of the user's, and a parent cannot close it, since exec resets the flag.
 */
#include <sys/prctl.h>

__attribute__((constructor)) static void close_memory(void)
{
    prctl(PR_SET_DUMPABLE, 0);
}
