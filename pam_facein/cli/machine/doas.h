/* What doas will do for an account, by /etc/doas.conf, and which line says so. It needs root. */
#ifndef FACEIN_CLI_MACHINE_DOAS_H
#define FACEIN_CLI_MACHINE_DOAS_H

#include "common/settings/service.h"
#include "pam_facein/cli/machine/sudo.h"

#define DOAS_CONFIGURATION "/etc/doas.conf"
#define DOAS_DOUBT_REMEDY "mend that ('doas -C " DOAS_CONFIGURATION "' checks it)"

bool service_is_doas(const struct fi_service *service);

/* As their namesakes for sudo. Where doas is not installed, each answer is no. */
struct sudoers_verdict doas_admits(const struct account *account);
struct sudoers_verdict doas_admits_to_all(const struct account *account);
struct sudoers_verdict doas_waives(const struct account *account);
struct sudoers_verdict doas_caches(const struct account *account);
/* doas searches a PATH of its own only for a rule with cmd. */
struct sudoers_verdict doas_lacks_secure_path(const struct account *account);

#endif
