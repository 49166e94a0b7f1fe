/*
 * What passes between the module and facein-password: one packet with the user's name and the
 * text, each ended by a NUL, and one byte in reply. An upgrade must not renumber the replies.
 */
#ifndef FACEIN_CHANNEL_PASSWORD_CHECK_H
#define FACEIN_CHANNEL_PASSWORD_CHECK_H

#include "common/base/paths.h"
#include "common/base/reason.h"

#define FI_PASSWORD_PATH FI_LIBEXEC_DIRECTORY "/facein-password"
#define FI_PASSWORD_PACKET_MAX 1024
#define FI_PASSWORD_SECONDS 10

enum fi_password_check {
    FI_PASSWORD_UNKNOWN = 0, /* the account has no local password, or the check failed */
    FI_PASSWORD_DIFFERS = 1,
    FI_PASSWORD_MATCHES = 2,
};

/* Sets the fault only if the helper cannot be started. */
enum fi_password_check fi_password_check(const char *user, const char *text,
                                         struct fi_fault *fault);

#endif
