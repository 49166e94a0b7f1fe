/* Starting a real program on the stage, with the planned files in place of the old. */
#ifndef FACEIN_CLI_ENABLE_STAGE_PROGRAM_H
#define FACEIN_CLI_ENABLE_STAGE_PROGRAM_H

#include "pam_facein/cli/machine/account.h"
#include "pam_facein/cli/stack/plan.h"

#define TRIAL_ARGUMENTS_MAX 8

enum trial_offer {
    OFFER_NOTHING, /* no key, and Enter at the first prompt */
    OFFER_PASSWORD,
    OFFER_KEY,
};

/* One run of a program, on a stage of its own. */
struct trial {
    const struct stack_plan *plan;
    const struct edits *edits;
    const struct fi_settings *settings;
    const struct account *account;
    const char *name;                           /* as a person would say it: "sudo -i" */
    const char *arguments[TRIAL_ARGUMENTS_MAX]; /* the first as for program_locate */
    bool is_login;                              /* root starts it, and it would start a shell */
    enum trial_offer offer;
    bool only_to_module; /* end once FaceIn has had its say */
    bool twice;          /* if it admits, run it again on the same terminal with no key */
};

/* What the stage's first process and the one that watches it have in common. */
struct backstage {
    char terminal[64];
    int log;
    char password[33];
    _Atomic bool admitted; /* the first of two runs */
    _Atomic bool broken;   /* the program could not be started */
    struct fi_fault fault; /* why */
};

/* In the log of login or su, this shows that it has admitted. The session then goes no further. */
#define STAGE_SESSION_MARK "function=[pam_sm_open_session]"

/* For a new child. It leads a session, and exits with 0 if the program's last run did. */
_Noreturn void stage_program(const struct trial *trial, struct backstage *backstage);

#endif
