/* Which credential helpers git would run. git itself reads its settings, and lists them for us. */
#ifndef FACEIN_CLI_TOKENS_GIT_SETTINGS_H
#define FACEIN_CLI_TOKENS_GIT_SETTINGS_H

#include "common/system/helper.h"
#include "pam_facein/cli/machine/account.h"

#define GIT_HELPER_NAME "facein"

struct git_setting {
    struct fi_span file; /* or git's word for another origin, such as the command line */
    struct fi_span key;
    struct fi_span value;
};

/* Who is given an origin's token once it has been accepted. */
struct git_verdict {
    bool ours;
    bool has_own_helper;  /* another helper is set for this origin in particular */
    struct fi_path store; /* where "helper = store" is set; "" if that is not in force */
};

/* Runs the user's git here, as they would. The caller frees the reply either way. */
FI_CHECKED bool git_run(const char *const *arguments, struct fi_reply *reply,
                        struct fi_fault *fault);

/* These list helpers and includes, in order. The caller frees the list either way. */
FI_CHECKED bool git_settings_in_force(struct fi_reply *list, const char *directory,
                                      struct fi_fault *fault);
/* This one follows no include, which could be a FIFO. */
FI_CHECKED bool git_settings_of_file(struct fi_reply *list, const char *path,
                                     const struct account *reader, struct fi_fault *fault);
bool git_settings_next(struct fi_span *list, struct git_setting *setting);

bool git_setting_stores(const struct git_setting *setting);
/* An origin is PROTOCOL://HOST[:PORT]. */
struct git_verdict git_verdict_for(struct fi_span list, const char *origin);

#endif
