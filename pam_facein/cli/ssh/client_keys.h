/* The credentials with which the person at this keyboard proves to other machines. */
#ifndef FACEIN_CLI_SSH_CLIENT_KEYS_H
#define FACEIN_CLI_SSH_CLIENT_KEYS_H

#include "common/formats/credential_line.h"
#include "common/system/trusted_file.h"

/* $XDG_CONFIG_HOME/facein/keys, by default under ~/.config. */
FI_CHECKED bool client_keys_path(struct fi_path *path, struct fi_fault *fault);
/* The keys file's credentials alone. A file that does not exist is empty. */
FI_CHECKED bool client_keys_read(struct fi_credentials *list, struct fi_fault *fault);
/* The keys file's credentials, then those that admit the user to this machine. */
FI_CHECKED bool client_keys_load(struct fi_credentials *list, struct fi_fault *fault);
/* Those of them that can serve the route; with a label, only that one. Fails if there is none. */
FI_CHECKED bool client_keys_for(struct fi_credentials *list, enum fi_route route, const char *label,
                                struct fi_fault *fault);
/* Adds a line to the keys file, keeping the rest of it as it is. */
FI_CHECKED bool client_keys_append(const struct fi_credential *credential, struct fi_fault *fault);

#endif
