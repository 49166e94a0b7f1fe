/* 'facein enable' and 'facein disable' as functions. Both need root and print as they go. */
#ifndef FACEIN_CLI_ENABLE_ENABLE_H
#define FACEIN_CLI_ENABLE_ENABLE_H

#include "pam_facein/cli/enable/state.h"

struct enable_request {
    const struct fi_service *services[FI_SERVICES_MAX];
    size_t count;
    struct service_mode mode;
    bool keep_sudo_cache;
    bool force;
    bool yes; /* do not ask */
    bool dry_run;
    bool unattended;      /* no question and no live test */
    bool refresh;         /* with unattended: keep the recorded mode, and sudo's cache as it is */
    bool stacks_alone;    /* with refresh: neither read sshd's settings nor touch its drop-in */
    bool brief;           /* name the files, but do not show their lines */
    bool tested;          /* the caller has just seen the key work: rehearse without it */
    const char *routes;   /* as in struct stack_plan */
    const char *user;     /* whose key is tested; NULL for who ran sudo, or an administrator */
    const char *way_back; /* for --only on a host with no key attached, or NULL */
};

struct disable_request {
    const struct fi_service *services[FI_SERVICES_MAX];
    size_t count;
    bool force; /* even if that strands a user whose password was forgotten */
    bool yes;
    bool dry_run;
};

/* An answer of no fails with FI_CANCELLED. A dry run sets changed to what a real one would. */
FI_CHECKED bool services_enable(const struct enable_request *request, bool *changed,
                                struct fi_fault *fault);
FI_CHECKED bool services_disable(const struct disable_request *request, bool *changed,
                                 struct fi_fault *fault);
/* 'facein forget-password', with no flag. */
FI_CHECKED bool password_forget(const char *user, struct fi_fault *fault);

#endif
