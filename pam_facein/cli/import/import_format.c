#include "pam_facein/cli/import/import_format.h"

#include <string.h>

#include "pam_facein/cli/import/export_format.h"
#include "pam_facein/cli/import/pasted.h"
#include "pam_facein/cli/machine/roster.h"

/* The first that recognises a line has it. */
static const struct import_format *const formats[] = {
    &import_facein, &import_ssh_private, &import_ssh_public, &import_passkey, &import_u2f,
};

const struct import_format *import_format_of(struct fi_span line)
{
    for (size_t i = 0; i < FI_COUNT(formats); i++) {
        if (formats[i]->recognises(pasted_unwrap(line)))
            return formats[i];
    }
    return NULL;
}

static bool is_same_account(struct fi_span typed, const char *user)
{
    char text[FI_USER_MAX + 1];
    struct roster_name name;

    return fi_span_copy(typed, text, sizeof text) &&
           (strcmp(text, user) == 0 ||
            (roster_account_name(&name, text) && strcmp(name.text, user) == 0));
}

/* An export of all users, given for one of them, must not hand that one everybody's keys. */
static bool exported_for(struct fi_span line, const char *user, struct fi_fault *fault)
{
    struct fi_span word;

    do {
        line = fi_span_trim(line);
        if (fi_span_skip_caseless(&line, EXPORT_USER_COMMENT))
            return is_same_account(line, user) ||
                   fi_failf(fault, FI_BAD_INPUT,
                            "it was exported for %s; if it is meant for %s, delete its comment",
                            fi_shown_span(line).text, fi_shown(user).text);
    } while (fi_span_word(&line, &word));
    return true;
}

bool import_line_is_buried(struct fi_span line)
{
    return memmem(line.text, line.length, FI_CREDENTIAL_TAG " ", sizeof FI_CREDENTIAL_TAG) != NULL;
}

bool import_read_line(struct fi_credential *credential, struct fi_span line, const char *user,
                      const char *origin, bool complete_only, struct fi_fault *fault)
{
    const struct import_format *const format = import_format_of(line);

    line = pasted_unwrap(line);
    if (format == NULL && import_line_is_buried(line))
        return fi_failf(fault, FI_BAD_INPUT, IMPORT_BURIED);
    /* The line is not quoted: a file given by mistake may hold secrets. */
    if (format == NULL)
        return fi_failf(fault, FI_BAD_INPUT,
                        "neither a FaceIn line nor an OpenSSH public key; each must be whole and "
                        "on one line");
    if (format->read_line == NULL || (complete_only && !format->complete))
        return fi_failf(fault, FI_BAD_INPUT,
                        "this belongs to %s; give that to 'facein import' as a file of its own",
                        format->name);
    return format->read_line(credential, line, origin, fault) && exported_for(line, user, fault) &&
           (routes_served(credential).text[0] != '\0' ||
            fi_failf(fault, FI_BAD_INPUT,
                     "with no handle= it can serve no route; copy the whole line again"));
}
