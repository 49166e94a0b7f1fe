/*
 * Where sshd makes a forwarded agent's socket. From OpenSSH 10.1 that is in the user's home, so a
 * full or missing home would cost the sudo that is needed to mend it. The setting that moves it
 * has a drop-in of its own, since it serves several services and an older sshd rejects it.
 */
#ifndef FACEIN_CLI_ENABLE_AGENT_SOCKET_H
#define FACEIN_CLI_ENABLE_AGENT_SOCKET_H

#include "pam_facein/cli/machine/service.h"
#include "pam_facein/cli/machine/sshd.h"
#include "pam_facein/cli/stack/edits.h"

#define AGENT_SOCKET_SETTING "AgentSocketPath shared:/tmp"

/* Brings the drop-in and the host record in line with sshd, if one of these services uses them. */
FI_CHECKED bool agent_socket_plan(struct edits *edits, const struct fi_service *const *enabled,
                                  size_t count, struct fi_fault *fault);
/* Whether these are the last enabled services that use them. */
bool agent_socket_is_left(const struct fi_service *const *disabled, size_t count);
/* Removes the drop-in if so. */
FI_CHECKED bool agent_socket_plan_removal(struct edits *edits,
                                          const struct fi_service *const *disabled, size_t count,
                                          struct fi_fault *fault);
/* Warns if the service may not reach a key over SSH. Such a doubt counts against --only. */
bool agent_socket_report(const struct fi_service *service, const struct fi_settings *own);
/* Whether the drop-in is there, and sshd does not read it. */
bool agent_socket_is_unheeded(const struct sshd_settings *settings);
/* Whether sshd makes the socket in a home. An sshd that lacks the setting is asked its version. */
FI_CHECKED bool agent_socket_locate(bool *in_home, const struct sshd_settings *settings,
                                    struct fi_fault *fault);

#endif
