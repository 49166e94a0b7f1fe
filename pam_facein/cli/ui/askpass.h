/* Running a program that asks in the manner of ssh-askpass. */
#ifndef FACEIN_CLI_UI_ASKPASS_H
#define FACEIN_CLI_UI_ASKPASS_H

#include <stddef.h>

#include "common/base/reason.h"

struct askpass {
    const char *program;
    bool confirm; /* yes or no, by exit status */
    /* Polled while the program runs; may be NULL. */
    bool (*cancelled)(void *context);
    void *context;
};

/* The first line of its output, cut to size - 1 bytes. Fails with FI_REFUSED if it says no. */
FI_CHECKED bool askpass_run(const struct askpass *askpass, const char *prompt, char *reply,
                            size_t size, struct fi_fault *fault);

#endif
