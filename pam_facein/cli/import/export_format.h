/* The forms that credentials can be written in. A new one is one function and one row. */
#ifndef FACEIN_CLI_IMPORT_EXPORT_FORMAT_H
#define FACEIN_CLI_IMPORT_EXPORT_FORMAT_H

#include "common/proof/credential.h"

/* In an export of all users, each FaceIn line ends in a comment that starts so. */
#define EXPORT_USER_COMMENT "# user="

struct export_request {
    const char *user; /* NULL for all */
    const char *base; /* the DN under which users' entries are */
};

struct export_format {
    const char *name;
    bool one_user; /* its lines name nobody, and a program would take them all as one user's */
    bool needs_base;
    /* Prints a user's credentials, none of them revoked or expired. False if one does not fit. */
    bool (*write)(const struct export_request *request, const char *user,
                  const struct fi_credentials *credentials);
};

extern const struct export_format export_authorized_keys;
extern const struct export_format export_facein;
extern const struct export_format export_ldif;

#endif
