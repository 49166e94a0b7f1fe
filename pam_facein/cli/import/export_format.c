#include "pam_facein/cli/import/export_format.h"

#include <stdio.h>
#include <string.h>

#include "common/base/encoding.h"
#include "common/formats/credential_line.h"
#include "common/formats/ssh_key_line.h"

#define DN_SIZE 1024

/* FaceIn's own lines, for add, sync or a client's keys file. */
static bool write_facein(const struct export_request *request, const char *user,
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

/* For sshd's own login with sk keys, as a file or from AuthorizedKeysCommand. */
static bool write_authorized_keys(const struct export_request *request, const char *user,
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

/* LDIF (RFC 2849): anything but plain ASCII goes in base64, lest it start another line. */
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

/*
 * Gives the user's entry exactly these credentials. It takes two records, since adding the class
 * fails where the entry has it, and the keys must still go in.
 */
static bool write_ldif(const struct export_request *request, const char *user,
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

const struct export_format export_facein = {.name = "facein", .write = write_facein};
const struct export_format export_ldif = {.name = "ldif", .needs_base = true, .write = write_ldif};
const struct export_format export_authorized_keys = {
    .name = "authorized_keys", .one_user = true, .write = write_authorized_keys};
