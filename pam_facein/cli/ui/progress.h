/* One line, redrawn in place, that shows a long job moving. Silent unless stderr is a terminal. */
#ifndef FACEIN_CLI_UI_PROGRESS_H
#define FACEIN_CLI_UI_PROGRESS_H

#include <stddef.h>

/* Shows the count now and then, and never for a small job. A negative percentage is left out. */
void progress_count(size_t users, int percent);
/* Replaces a count that is on show. */
void progress_say(const char *text);
/* Erases the line; call it before any other output. */
void progress_clear(void);

#endif
