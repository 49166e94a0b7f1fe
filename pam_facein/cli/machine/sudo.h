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
/* Whether it may run any command as root, and not just some. */
struct sudoers_verdict sudo_admits_to_all(const struct account *account);
/* Whether it runs some command with no authentication. */
struct sudoers_verdict sudo_waives(const struct account *account);
/* Whether it lets one authentication serve for a while. */
struct sudoers_verdict sudo_caches(const struct account *account);
/* Whether it authenticates another account in this one's place, by rootpw or the like. */
struct sudoers_verdict sudo_asks_for_another(const struct account *account);
/* Whether that other account may be a fixed one besides root. */
struct sudoers_verdict sudo_defaults_to_another_target(const struct account *account);

bool sudo_is_on(const struct sudoers_value *value);
/* False if no rule holds the word, so that no account need be asked about it. */
bool sudo_may_mention(const char *word);
/* The caller frees the groups, whatever the result. */
FI_CHECKED bool sudo_load_groups(struct sudoers_group **groups, size_t *count,
                                 const struct account *account, struct fi_fault *fault);

/*
 * The rules are read once, at the first question. This has them read afresh: with a planned file,
 * which must last until the next call, or with NULL as they are.
 */
void sudo_suppose(const struct sudoers_planned *planned);

#endif
