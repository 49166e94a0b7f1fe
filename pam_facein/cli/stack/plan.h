/* The changes to PAM files that enable or disable one service. Nothing here writes or prints. */
#ifndef FACEIN_CLI_STACK_PLAN_H
#define FACEIN_CLI_STACK_PLAN_H

#include "common/settings/service.h"
#include "pam_facein/cli/stack/edits.h"
#include "pam_facein/cli/stack/marks.h"

struct stack_plan {
    const struct fi_service *service;
    struct service_mode mode;
    bool no_password; /* leave the password out, though the mode is not --only */
    bool refresh;     /* leave our line's arguments as they are */
    bool cautious;    /* nobody is watching, and the stack is recorded as taking only the key */
    bool may_lock;    /* it is unknown, and so is tested as a screen locker would be */
    /* The value of routes= for our line: "" for none, or NULL to keep what it has. */
    const char *routes;

    /* What planning found. */
    bool u2f_stays;
    bool u2f_was_needed;       /* and is replaced, so the password alone must not come to admit */
    bool u2f_was_second;       /* with the password */
    bool u2f_spared_some;      /* by nouserok, or by a jump past it */
    bool admits_otherwise;     /* by a rule of its own, such as a fingerprint or a trusted group */
    bool newly_verifies;       /* our line loses verify=touch */
    bool starts_otherwise;     /* it gains or loses start=empty */
    char untested_module[256]; /* must pass too, and may be waiting for a password; or "" */
    char barring_module[256];  /* can turn away somebody who has the key; or "" */
    char arguments[STACK_LINE_SIZE];
};

FI_CHECKED bool plan_enable(struct edits *edits, struct stack_plan *plan, struct fi_fault *fault);
FI_CHECKED bool plan_disable(struct edits *edits, const struct fi_service *service,
                             struct fi_fault *fault);
/* Whether the program is taken to answer with text typed beforehand. */
bool plan_is_blind(const struct stack_plan *plan);
/* Names another service that includes this stack of the service's, or gives "". */
FI_CHECKED bool plan_find_reader(struct fi_path *reader, const struct fi_service *service,
                                 const char *name, struct fi_fault *fault);
/* What the service's blocks record. Nothing is present if it has none. */
FI_CHECKED bool plan_recorded(struct marks *marks, const struct fi_service *service,
                              struct fi_fault *fault);

#endif
