/* The public keys to which a user's entries are sealed too. Only root can change them. */
#ifndef FACEIN_CLI_SEALED_BACKUPS_H
#define FACEIN_CLI_SEALED_BACKUPS_H

#include "common/base/paths.h"
#include "pam_facein/cli/sealed/age.h"

#define BACKUPS_DIRECTORY FI_ETC_DIRECTORY "/backups"

/* A damaged line is a failure: passing over it would leave entries without that backup. */
FI_CHECKED bool backups_parse(struct age_recipients *backups, struct fi_span text, const char *path,
                              struct fi_fault *fault);
FI_CHECKED bool backups_read(struct age_recipients *backups, const char *user,
                             struct fi_fault *fault);
bool backups_include(const struct age_recipients *backups, const struct age_recipient *recipient);
/* As root: adds or removes one, and logs it. */
FI_CHECKED bool backups_change(const char *user, const struct age_recipient *recipient, bool wanted,
                               struct fi_fault *fault);

#endif
