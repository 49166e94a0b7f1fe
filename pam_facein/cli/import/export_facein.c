/* FaceIn's own lines, for add, sync or a client's keys file. */
#include <stdio.h>

#include "common/formats/credential_line.h"
#include "pam_facein/cli/import/export_format.h"

static bool write_user(const struct export_request *request, const char *user,
                       const struct fi_credentials *credentials)
{
    char line[FI_CREDENTIAL_LINE_SIZE];

    for (size_t i = 0; i < credentials->count; i++) {
        if (!fi_credential_format(&credentials->items[i], line))
            return false;
        if (request->user == NULL)
            printf("%s " EXPORT_USER_COMMENT "%s\n", line, user);
        else
            puts(line);
    }
    return true;
}

const struct export_format export_facein = {.name = "facein", .write = write_user};
