/* Running a helper program to its end and reading its reply: the one way, in module and command. */
#ifndef FACEIN_SYSTEM_HELPER_H
#define FACEIN_SYSTEM_HELPER_H

#include "common/system/supervisor.h"
#include "common/system/trusted_file.h"

struct fi_helper {
    struct fi_launch launch;
    size_t limit;                     /* bytes, for each of output and errors */
    bool (*cancelled)(void *context); /* polled while it runs; may be NULL */
    void *context;
};

struct fi_reply {
    struct fi_ending ending;
    struct fi_file output;
    struct fi_file errors;
};

/*
 * True if the program exits with status 0, in time and within the limit. Otherwise the fault is
 * FI_CANCELLED, or speaks of the program as "it". The caller frees the reply either way.
 */
FI_CHECKED bool fi_helper_run(const struct fi_helper *helper, struct fi_reply *reply,
                              struct fi_fault *fault);
/* Whether the program itself never ran. */
bool fi_reply_not_run(const struct fi_reply *reply);
/* Wipes the reply first, since it may be a PIN. */
void fi_reply_free(struct fi_reply *reply);

#endif
