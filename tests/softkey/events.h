/* The log that tests read: one "MILLISECONDS KIND NAME=VALUE..." line for each event. */
#ifndef SOFTKEY_EVENTS_H
#define SOFTKEY_EVENTS_H

#include <stdint.h>

int64_t now_ms(void);
/* Appends to the file "events" in the working directory. */
void log_event(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
