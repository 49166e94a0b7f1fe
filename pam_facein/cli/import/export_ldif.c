/* Change records (RFC 2849) that give each user's entry exactly these credentials. */
#include <stdio.h>
#include <string.h>

#include "common/base/encoding.h"
#include "common/formats/credential_line.h"
#include "pam_facein/cli/import/export_format.h"

#define DN_SIZE 1024

/* Anything but plain ASCII goes in base64, so that no value can start another line. */
static bool write_value(const char *attribute, const char *value)
{
    char encoded[FI_BASE64_SIZE(FI_CREDENTIAL_LINE_SIZE)] = "";
    bool plain = value[strlen(value) - 1] != ' ';

    for (const char *next = value; *next != '\0'; next++)
        plain = plain && *next >= ' ' && *next <= '~';
    if (!plain && !fi_base64_append(encoded, sizeof encoded, fi_bytes_of(value), FI_BASE64_PADDED))
        return false;
    printf("%s:%s %s\n", attribute, plain ? "" : ":", plain ? value : encoded);
    return true;
}

/* The name is escaped as RFC 4514 says. */
static bool begin_record(const struct export_request *request, const char *user)
{
    char dn[DN_SIZE] = "uid=";

    for (const char *next = user; *next != '\0'; next++) {
        if (strchr(" \"#+,;<=>\\", *next) != NULL)
            fi_append(dn, sizeof dn, "\\%02X", (unsigned int)*next);
        else
            fi_append(dn, sizeof dn, "%c", *next);
    }
    if (!fi_append(dn, sizeof dn, ",%s", request->base) || !write_value("dn", dn))
        return false;
    puts("changetype: modify");
    return true;
}

/* Two records: adding the class fails where the entry has it, and the keys must still go in. */
static bool write_user(const struct export_request *request, const char *user,
                       const struct fi_credentials *credentials)
{
    char line[FI_CREDENTIAL_LINE_SIZE];

    if (!begin_record(request, user))
        return false;
    puts("add: objectClass\nobjectClass: faceinAccount\n-\n");
    if (!begin_record(request, user))
        return false;
    puts("replace: faceinCredential");
    for (size_t i = 0; i < credentials->count; i++) {
        if (!fi_credential_format(&credentials->items[i], line) ||
            !write_value("faceinCredential", line))
            return false;
    }
    puts("-\n");
    return true;
}

const struct export_format export_ldif = {.name = "ldif", .needs_base = true, .write = write_user};
