/* The kinds of file that can be imported. A new kind is one import_*.c and one row of the table. */
#ifndef FACEIN_CLI_IMPORT_IMPORT_FORMAT_H
#define FACEIN_CLI_IMPORT_IMPORT_FORMAT_H

#include "pam_facein/cli/import/importer.h"

struct import_format {
    const char *name; /* with its article */
    bool names_users; /* otherwise the file is one user's */
    bool complete;    /* a line needs nothing else, so add and sync take it too */
    bool (*recognises)(struct fi_span line);

    /* Either each line stands alone, and such formats can be mixed in a file... */
    bool (*read_line)(struct fi_credential *credential, struct fi_span line, const char *origin,
                      struct fi_fault *fault);
    /* ...or the format reads the whole source, and calls importer_offer and importer_skip. */
    bool (*read_file)(struct importer *importer, struct fi_fault *fault);
};

extern const struct import_format import_facein;
extern const struct import_format import_passkey;
extern const struct import_format import_ssh_private;
extern const struct import_format import_ssh_public;
extern const struct import_format import_u2f;

/* NULL if no format recognises the line. */
const struct import_format *import_format_of(struct fi_span line);
/* Reads a user's line, of any format that has read_line or of the complete ones only. */
FI_CHECKED bool import_read_line(struct fi_credential *credential, struct fi_span line,
                                 const char *user, const char *origin, bool complete_only,
                                 struct fi_fault *fault);

/* Whether a FaceIn line starts somewhere inside it. */
bool import_line_is_buried(struct fi_span line);
#define IMPORT_BURIED "other text or an unclosed quote comes before \"facein1\"; delete it"

#endif
