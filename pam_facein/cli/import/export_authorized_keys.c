/* For sshd's own login with sk keys, as a file or from AuthorizedKeysCommand. */
#include <stdio.h>

#include "common/formats/ssh_key_line.h"
#include "pam_facein/cli/import/export_format.h"

static bool write_user(const struct export_request *request, const char *user,
                       const struct fi_credentials *credentials)
{
    char line[FI_SSH_KEY_LINE_SIZE];

    (void)request;
    (void)user;
    for (size_t i = 0; i < credentials->count; i++) {
        if (!fi_credential_is_openssh(&credentials->items[i]))
            continue;
        if (!fi_ssh_key_line_format(&credentials->items[i], line))
            return false;
        puts(line);
    }
    return true;
}

const struct export_format export_authorized_keys = {
    .name = "authorized_keys", .one_user = true, .write = write_user};
