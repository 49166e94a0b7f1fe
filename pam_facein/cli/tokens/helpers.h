/* What the importers and the credential helpers agree on: the names of entries and variables. */
#ifndef FACEIN_CLI_TOKENS_HELPERS_H
#define FACEIN_CLI_TOKENS_HELPERS_H

#include "pam_facein/cli/tokens/plan.h"

#define AWS_HELPER "aws-credential-facein"
#define AWS_KEY_ID "AWS_ACCESS_KEY_ID"
#define AWS_SECRET_KEY "AWS_SECRET_ACCESS_KEY"
#define AWS_TOKEN "AWS_SESSION_TOKEN"

#define DOCKER_HELPER_NAME "facein"
#define DOCKER_USERNAME "DOCKER_USERNAME"
#define DOCKER_PASSWORD "DOCKER_PASSWORD"
#define DOCKER_TOKEN "DOCKER_IDENTITY_TOKEN"

/* docker_file.c. An address is a registry's host, perhaps as a URL. */
FI_CHECKED bool docker_entry_name(struct entry_name *name, struct fi_span address);
/* With a token, the password is left out if it is empty. */
FI_CHECKED bool docker_login_add(struct secret *entry, struct fi_span username,
                                 struct fi_span password, struct fi_span token,
                                 struct fi_fault *fault);
/* Whether config.json would have docker save the next login in the file itself. */
bool docker_saves_in_clear(struct fi_span text);

#endif
