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
    FI_PASSWORD_UNKNOWN = 0, /* the check failed, or the password is kept elsewhere */
    FI_PASSWORD_DIFFERS = 1,
    FI_PASSWORD_MATCHES = 2,
    FI_PASSWORD_ABSENT = 3, /* the account's is empty, locked or removed */
};

/* Sets the fault only if the helper cannot be started. */
enum fi_password_check fi_password_check(const char *user, const char *text,
                                         struct fi_fault *fault);
/* Succeeds only if the text is known to be the local password of neither the user nor root. */
FI_CHECKED bool fi_password_is_harmless(const char *user, const char *text, struct fi_fault *fault);

#endif
