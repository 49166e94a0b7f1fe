/* The settings under which sshd's own login by key takes the registry's sk keys, and no other. */
#ifndef FACEIN_CLI_MACHINE_SSHD_SK_H
#define FACEIN_CLI_MACHINE_SSHD_SK_H

#include "common/base/paths.h"
#include "common/base/reason.h"
#include "common/base/text.h"

#define SSHD_SK_PROGRAM_NAME "facein-sk-keys"
#define SSHD_SK_PROGRAM FI_LIBEXEC_DIRECTORY "/" SSHD_SK_PROGRAM_NAME

/* These go into the drop-in, and so are a stored format. The table ends with a NULL keyword. */
extern const struct sshd_sk_setting {
    const char *keyword;
    const char *value;
} sshd_sk_settings[];

/* Whether this gives one of them another value. */
bool sshd_sk_is_contradicted(struct fi_span keyword, struct fi_span value);
/* sshd runs the program only if it and the directories above it are root's alone. */
FI_CHECKED bool sshd_sk_program_check(struct fi_fault *fault);

#endif
