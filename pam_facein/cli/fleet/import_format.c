#include "pam_facein/cli/fleet/import_format.h"

/* The first that recognises a line has it. */
static const struct import_format *const formats[] = {
    &import_facein,
    &import_ssh_private,
    &import_ssh_public,
    &import_passkey,
};

const struct import_format *import_format_of(struct fi_span line)
{
    for (size_t i = 0; i < FI_COUNT(formats); i++) {
        if (formats[i]->recognises(line))
            return formats[i];
    }
    return NULL;
}

bool import_read_line(struct fi_credential *credential, struct fi_span line, const char *origin,
                      bool complete_only, struct fi_fault *fault)
{
    const struct import_format *const format = import_format_of(line);

    /* The line is not quoted: a file given by mistake may hold secrets. */
    if (format == NULL)
        return fi_failf(fault, FI_BAD_INPUT,
                        "neither a FaceIn line nor an OpenSSH public key; each must be whole and "
                        "on one line");
    if (format->read_line == NULL || (complete_only && !format->complete))
        return fi_failf(fault, FI_BAD_INPUT,
                        "this belongs to %s; give that to 'facein import' as a file of its own",
                        format->name);
    return format->read_line(credential, line, origin, fault) &&
           (routes_served(credential).text[0] != '\0' ||
            fi_failf(fault, FI_BAD_INPUT,
                     "with no handle= it can serve no route; copy the whole line again"));
}
