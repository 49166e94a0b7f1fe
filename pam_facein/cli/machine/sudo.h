/*
 * What sudo will do for an account on this machine; only root can find out. Where two programs
 * are installed, either can be run, so an answer is yes if it is yes for either.
 */
#ifndef FACEIN_CLI_MACHINE_SUDO_H
#define FACEIN_CLI_MACHINE_SUDO_H

#include "pam_facein/cli/machine/account.h"
#include "pam_facein/cli/machine/sudoers.h"

#define SUDO_DOUBT_REMEDY                                                                          \
    "mend that ('sudo visudo -c' checks sudoers), or check sudo's rules yourself"

typedef struct sudoers_verdict sudo_inquiry(const struct account *account);

/* The first yes, else one that is unknown, else no. */
struct sudoers_verdict sudo_either(struct sudoers_verdict first, struct sudoers_verdict second);

struct sudoers_verdict sudo_ask(const struct account *account,
                                const struct sudoers_question *question);
struct sudoers_verdict sudo_admits(const struct account *account);
/* Whether it runs some command with no authentication. */
struct sudoers_verdict sudo_waives(const struct account *account);
/* Whether it lets one authentication serve for a while. */
struct sudoers_verdict sudo_caches(const struct account *account);
/* The same, leaving aside its built-in value, which the drop-in overrides. */
struct sudoers_verdict sudo_sets_a_cache(const struct account *account);
/* Whether it authenticates another account in this one's place, by rootpw or the like. */
struct sudoers_verdict sudo_asks_for_another(const struct account *account);
/* Whether that other account may be a fixed one besides root. */
struct sudoers_verdict sudo_defaults_to_another_target(const struct account *account);

/* The rules are read once, at the first question. Call this after changing them. */
void sudo_forget(void);

#endif
