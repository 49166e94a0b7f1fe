#ifndef FACEIN_CLI_SSH_KNOWN_HOSTS_H
#define FACEIN_CLI_SSH_KNOWN_HOSTS_H

#include "pam_facein/cli/ssh/session.h"
#include "pam_facein/cli/ssh/ssh_options.h"

/* Every token that ssh 8.9 expands, since the user's own command may ask for any of them. */
#define KNOWN_HOSTS_TOKENS "IHKftCdhikLlnpru"
#define KNOWN_HOSTS_COMMAND KNOWN_HOSTS_PATH " %I %H %K %f %t %C %d %h %i %k %L %l %n %p %r %u"

/* Splits and expands a KnownHostsCommand as ssh would. Values follow KNOWN_HOSTS_TOKENS. */
FI_CHECKED bool known_hosts_expand(struct arguments *list, const char *command, char *const *values,
                                   struct fi_fault *fault);

#endif
