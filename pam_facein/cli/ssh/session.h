/*
 * One run of 'facein ssh': a private directory shared with the helpers that ssh starts, which find
 * it through the environment. It holds no secret.
 */
#ifndef FACEIN_CLI_SSH_SESSION_H
#define FACEIN_CLI_SSH_SESSION_H

#include <sys/types.h>

#include "common/base/paths.h"
#include "common/proof/challenge.h"
#include "common/system/trusted_file.h"

#define SESSION_DIRECTORY "FACEIN_SSH_SESSION"
#define SESSION_SSH_PID "FACEIN_SSH_PID"
#define SESSION_KEY_LABEL "FACEIN_SSH_KEY"
/* What the user had set, and FaceIn has had to replace. */
#define SESSION_USER_ASKPASS "FACEIN_SSH_ASKPASS"
#define SESSION_USER_REQUIRE "FACEIN_SSH_ASKPASS_REQUIRE"
#define SESSION_USER_KNOWN_HOSTS "FACEIN_SSH_KNOWN_HOSTS_COMMAND"

#define SESSION_CONFIG "config"
#define SESSION_USER_CONFIG "user-config"
#define SESSION_AGENT "agent"

#define ASKPASS_PATH FI_LIBEXEC_DIRECTORY "/facein-askpass"
#define KNOWN_HOSTS_PATH FI_LIBEXEC_DIRECTORY "/facein-known-hosts"

/* The server that one ssh process has authenticated. */
struct destination {
    struct fi_binding binding;
    char name[256]; /* as ssh looked it up in known_hosts */
};

FI_CHECKED bool session_create(struct fi_fault *fault);
/* Has session_remove wait, briefly, until this helper has ended and left the terminal in order. */
void session_join(void);
void session_remove(void);
/* The user's own SSH_ASKPASS; NULL if it is unset or SSH_ASKPASS_REQUIRE forbids it. */
const char *session_askpass(void);
/* The path of a file of the session; empty outside a session. */
struct fi_path session_path(const char *name);
/* A file name that is one ssh process's own, as each hop of a ProxyJump needs. */
struct fi_path session_name_for(pid_t ssh, const char *topic);
/* Creates or replaces a file of the session. */
FI_CHECKED bool session_write(const char *name, struct fi_span content, struct fi_fault *fault);

/* Keeps the first key that an ssh process reports; a different one later voids the record. */
FI_CHECKED bool session_record(pid_t ssh, const struct destination *destination,
                               struct fi_fault *fault);
FI_CHECKED bool session_destination(pid_t ssh, struct destination *destination,
                                    struct fi_fault *fault);

#endif
