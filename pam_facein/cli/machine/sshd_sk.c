#include "pam_facein/cli/machine/sshd_sk.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/formats/ssh_key.h"
#include "common/system/trusted_file.h"

/* The program is root's, as the module is: it must start the registry command as another user. */
const struct sshd_sk_setting sshd_sk_settings[] = {
    {"PubkeyAuthentication", "yes"},
    {"PubkeyAcceptedAlgorithms", FI_SK_ED25519 "," FI_SK_ECDSA ",webauthn-" FI_SK_ECDSA},
    {"AuthorizedKeysFile", "none"},
    {"TrustedUserCAKeys", "none"},
    {"AuthorizedKeysCommand", SSHD_SK_PROGRAM " %u %k"},
    {"AuthorizedKeysCommandUser", "root"},
    {0},
};

bool sshd_sk_is_contradicted(struct fi_span keyword, struct fi_span value)
{
    for (const struct sshd_sk_setting *own = sshd_sk_settings; own->keyword != NULL; own++) {
        if (fi_span_is_caseless(keyword, own->keyword))
            return !fi_span_is_exactly(value, own->value);
    }
    return fi_span_is_caseless(keyword, "PubkeyAcceptedKeyTypes"); /* an older name */
}

bool sshd_sk_program_check(struct fi_fault *fault)
{
    char path[PATH_MAX];
    struct fi_directory directory;
    struct stat status;

    if (realpath(SSHD_SK_PROGRAM, path) == NULL || stat(path, &status) != 0 ||
        access(path, X_OK) != 0)
        return fi_fail_errno(fault, FI_FILE_UNREADABLE, "sshd cannot run " SSHD_SK_PROGRAM);
    char *const slash = strrchr(path, '/');
    *slash = '\0';
    const bool ok = fi_directory_open(&directory, path, FI_ABSENT_FAILS, fault) &&
                    fi_trusted_check(&directory, slash + 1, &status, fault);
    fi_directory_close(&directory);
    return ok || fi_fail_at(fault, "sshd would not run " SSHD_SK_PROGRAM);
}
