/* Screen lockers that tell logind nothing. */
#ifndef FACEIN_CLI_WINDOW_LOCKERS_H
#define FACEIN_CLI_WINDOW_LOCKERS_H

#include <stdbool.h>
#include <sys/inotify.h>

/* Whether one of those that run only while the screen is locked runs now. */
bool locker_is_running(void);
/* Has an inotify descriptor report when those start, and when any program reads a PAM file. */
void lockers_watch(int inotify);
/* Whether an event shows a locker starting, or any locker or greeter asking who is there. */
bool locker_caused(const struct inotify_event *event);

#endif
