/* What the window will do for a caller, and how it puts each such thing to the person. */
#ifndef FACEIN_CLI_WINDOW_SUBJECT_H
#define FACEIN_CLI_WINDOW_SUBJECT_H

#include "common/channel/event.h"
#include "pam_facein/cli/sealed/secret.h"
#include "pam_facein/cli/window/pages.h"

struct subject {
    const struct fi_request *request;
    const char *note; /* the caller's directory, and what client.h says, a line each */
    pid_t caller;
    size_t waiting; /* other requests */
};

/* Fails for a request that the window does not serve, or cannot show whole. */
FI_CHECKED bool subject_describe(struct pages *pages, const struct subject *subject,
                                 struct fi_fault *fault);
/* The entry that the note of a request for a secret names. False if it is no entry's name. */
FI_CHECKED bool subject_entry(char name[static SECRET_NAME_MAX + 1], const char *note);

#endif
