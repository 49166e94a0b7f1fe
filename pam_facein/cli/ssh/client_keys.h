/* The credentials with which the person at this keyboard proves to other machines. */
#ifndef FACEIN_CLI_SSH_CLIENT_KEYS_H
#define FACEIN_CLI_SSH_CLIENT_KEYS_H

#include "common/formats/credential_line.h"
#include "common/system/trusted_file.h"
#include "pam_facein/cli/keys/key_create.h"

/* $XDG_CONFIG_HOME/facein/keys, by default under ~/.config. */
FI_CHECKED bool client_keys_path(struct fi_path *path, struct fi_fault *fault);
/* The keys file's credentials alone. A file that does not exist is empty. */
FI_CHECKED bool client_keys_read(struct fi_credentials *list, struct fi_fault *fault);
/* The keys file's credentials, then those that admit the user to this machine. */
FI_CHECKED bool client_keys_load(struct fi_credentials *list, struct fi_fault *fault);
/* Those of them that can serve the route; with a label, only that one. Fails if there is none. */
FI_CHECKED bool client_keys_for(struct fi_credentials *list, enum fi_route route, const char *label,
                                struct fi_fault *fault);
/* Adds its line to the keys file unless it is there, and leaves the rest as it is. */
FI_CHECKED bool client_keys_keep(const struct fi_credential *credential, struct fi_fault *fault);
/* Gives the credential's line in the keys file its label. */
FI_CHECKED bool client_keys_relabel(const struct fi_credential *relabelled, struct fi_fault *fault);

/*
 * On a new laptop: keeps the lines that attached keys store, and says so. It may ask for a PIN. The
 * label, if any, is the one being sought.
 */
void client_keys_recall_if_none(const char *label);

/*
 * keygen.c: any program of the user's can write the keys file, so a line of it goes to a server
 * only after this. Fails as key_confirm does.
 */
FI_CHECKED bool client_keys_confirm(const struct fi_credential *credential, struct fi_fault *fault);
/* The attached key's credentials, made or recalled if need be, and confirmed. */
FI_CHECKED bool client_keys_obtain(struct key_yield *yield, struct key_wish wish,
                                   struct fi_fault *fault);
/* Keeps them, and says what there is to back up. */
FI_CHECKED bool client_keys_keep_yield(const struct key_yield *yield, struct fi_fault *fault);

#endif
