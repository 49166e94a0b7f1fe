#include "events.h"

#include <err.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void log_event(const char *format, ...)
{
    static FILE *log;
    if (!log)
        log = fopen("events", "ae");
    if (!log)
        err(1, "events");
    va_list arguments;
    va_start(arguments, format);
    fprintf(log, "%" PRId64 " ", now_ms());
    vfprintf(log, format, arguments);
    fputc('\n', log);
    fflush(log);
    va_end(arguments);
}
