/* --allow-sk: when it can be had, and what a person is told as it begins and ends. */
#ifndef FACEIN_CLI_ENABLE_SK_LOGIN_H
#define FACEIN_CLI_ENABLE_SK_LOGIN_H

#include "common/settings/settings.h"
#include "pam_facein/cli/machine/sshd.h"

FI_CHECKED bool sk_login_suits(const struct sshd_settings *sshd, struct fi_fault *fault);
void sk_login_describe(const struct fi_settings *settings);
/* Warns that the registry's sk keys will no longer log in. It never fails or runs a program. */
void sk_login_report_end(void);
/* Names each administrator who has no other way in over SSH, and gives their number. */
size_t sk_login_report_stranded(void);

#endif
