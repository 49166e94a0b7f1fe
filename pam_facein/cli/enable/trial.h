/* Watching a program on the stage, through its terminal and its log, and answering its prompts. */
#ifndef FACEIN_CLI_ENABLE_TRIAL_H
#define FACEIN_CLI_ENABLE_TRIAL_H

#include "common/base/escape.h"
#include "pam_facein/cli/enable/stage_program.h"

/* What was seen. Its text is safe to show. */
struct sighting {
    bool reached_module;
    enum fi_reason reason;      /* the module's first */
    struct fi_shown user;       /* whom the module was asked about */
    struct fi_shown service;    /* the first PAM service that a module logged under, or "" */
    bool prompted_before;       /* without the module, or before it, and not for the key */
    bool prompted_after;        /* once the module had had its say */
    bool admitted;              /* the first run */
    bool admitted_again;        /* the second, with no key */
    bool hung;                  /* and was killed */
    struct fi_shown last_words; /* its last line, or the prompt that it ended at */
};

/* Fails only if the program could not be started. With OFFER_KEY, the person is asked. */
FI_CHECKED bool trial_run(const struct trial *trial, struct sighting *seen, struct fi_fault *fault);

#endif
