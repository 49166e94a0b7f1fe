/* How this machine uses pam_u2f: which files it reads, and what they do not record. */
#ifndef FACEIN_CLI_IMPORT_U2F_SETUP_H
#define FACEIN_CLI_IMPORT_U2F_SETUP_H

#include "common/proof/credential.h"
#include "common/system/trusted_file.h"
#include "pam_facein/cli/machine/account.h"

#define U2F_SETUPS_MAX 16
#define U2F_HOME_AUTHFILE ".config/Yubico/u2f_keys"

/* One pam_u2f line's arguments, over its configuration file, over its defaults. */
struct u2f_setup {
    struct fi_path stack;        /* the file that holds the line; empty for pure defaults */
    char authfile[FI_PATH_SIZE]; /* as written, or empty: see u2f_authfile */
    char origin[FI_RP_ID_MAX + 1];
    char appid[FI_RP_ID_MAX + 1]; /* the RP ID of old credentials */
    bool origin_is_default;
    bool expand;
    bool ssh_format;
    bool always_verify; /* pinverification=1 or userverification=1 */
    size_t max_devices;
};

struct u2f_setups {
    struct u2f_setup items[U2F_SETUPS_MAX];
    size_t count;
};

/* Each different set-up that some service can reach. A stack that cannot be read gets a warning. */
FI_CHECKED bool u2f_setups_find(struct u2f_setups *setups, struct fi_fault *fault);
/* The set-up of a line in a stack, from its arguments. */
FI_CHECKED bool u2f_setup_read(struct u2f_setup *setup, const char *stack, const char *arguments,
                               struct fi_fault *fault);

/* Whether one file serves all users. */
bool u2f_is_central(const struct u2f_setup *setup);
/* The file that pam_u2f reads for an account, which need not exist. Give it to import_file. */
struct fi_path u2f_authfile(const struct u2f_setup *setup, const struct account *account);

#endif
