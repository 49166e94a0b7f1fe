#include "pam_facein/cli/window/logind.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "pam_facein/cli/machine/program.h"

#define LOGIND "org.freedesktop.login1"
#define FROM_LOGIND "type=signal,sender=" LOGIND

static enum answer session_is(const char *property)
{
    const char *const arguments[] = {"dbus-send",
                                     "--system",
                                     "--print-reply=literal",
                                     "--reply-timeout=5000",
                                     ("--dest=" LOGIND),
                                     "/org/freedesktop/login1/session/auto",
                                     "org.freedesktop.DBus.Properties.Get",
                                     ("string:" LOGIND ".Session"),
                                     property,
                                     NULL};
    enum answer answer = ANSWER_UNKNOWN;
    struct fi_file reply = {0};
    struct fi_fault ignored;

    if (program_run(arguments, &reply, &ignored) && strstr(reply.text, "boolean") != NULL)
        answer = strstr(reply.text, "boolean true") != NULL ? ANSWER_YES : ANSWER_NO;
    fi_file_free(&reply);
    return answer;
}

/* False if logind does not say. */
static bool look(struct logind *logind)
{
    const enum answer locked = session_is("string:LockedHint");

    logind->away =
        locked == ANSWER_YES || (locked == ANSWER_NO && session_is("string:Active") == ANSWER_NO);
    return locked != ANSWER_UNKNOWN;
}

bool logind_open(struct logind *logind)
{
    struct fi_path program;
    const struct fi_launch launch = {
        .exec = execve,
        .arguments =
            (const char *const[]){program.text, "--system", "--profile",
                                  FROM_LOGIND ",member=PrepareForSleep", FROM_LOGIND ",member=Lock",
                                  FROM_LOGIND ",member=PropertiesChanged,arg0=" LOGIND ".Session",
                                  NULL},
        .environment = (char *const[]){NULL},
        .streams = FI_DIALOGUE,
        .uid = geteuid(),
        .gid = getegid(),
    };
    struct fi_fault ignored;

    *logind = (struct logind){.monitor.output = -1};
    return look(logind) && program_locate(&program, "dbus-monitor") &&
           fi_supervised_start(&logind->monitor, &launch, &ignored);
}

/* A signal's line has tabs between its fields, and ends in its name. */
static bool take_line(struct logind *logind, struct fi_span line)
{
    struct fi_span field;

    while (fi_span_split(&line, '\t', &field))
        continue;
    if (fi_span_is_exactly(field, "PrepareForSleep") || fi_span_is_exactly(field, "Lock"))
        return true;
    /* NameAcquired shows that the monitor has begun, and a lock before that would be missed. */
    if (fi_span_is_exactly(field, "PropertiesChanged") || fi_span_is_exactly(field, "NameAcquired"))
        return !look(logind) || logind->away;
    return false;
}

bool logind_hear(struct logind *logind)
{
    bool left = false;
    ssize_t got;
    char byte;

    while ((got = read(logind->monitor.output, &byte, 1)) == 1) {
        if (byte == '\n') {
            left |= take_line(logind, (struct fi_span){logind->line, logind->length});
            logind->length = 0;
        } else if (logind->length < sizeof logind->line) {
            logind->line[logind->length++] = byte;
        }
    }
    if (got < 0 && errno == EAGAIN)
        return left;
    fi_supervised_end(&logind->monitor);
    logind->away = false;
    return true;
}
