/*
 * facein-password: tells the module whether a text is a user's local password, so that the text
 * is not spent as a PIN. It admits nobody, and has no privilege but its caller's.
 */
#include <crypt.h>
#include <poll.h>
#include <pwd.h>
#include <security/_pam_types.h>
#include <shadow.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/channel/password_check.h"
#include "common/system/supervisor.h"

#define UNIX_HELPER "/sbin/unix_chkpwd"

static enum fi_password_check compare(const char *text, const char *hash)
{
    static struct crypt_data scratch;
    const size_t length = strlen(hash);

    if (length == 0 || hash[0] == '!' || hash[0] == '*')
        return FI_PASSWORD_ABSENT;
    const char *const found = crypt_rn(text, hash, &scratch, sizeof scratch);
    if (found == NULL)
        return FI_PASSWORD_UNKNOWN;
    return strlen(found) == length && sodium_memcmp(found, hash, length) == 0 ? FI_PASSWORD_MATCHES
                                                                              : FI_PASSWORD_DIFFERS;
}

/* pam_unix's helper serves a locker too, but logs each PIN as a failure, so it comes second. */
static enum fi_password_check ask_unix_helper(const char *user, const char *text)
{
    const struct fi_launch launch = {
        .exec = execve,
        .arguments = (const char *const[]){UNIX_HELPER, user, "nonull", NULL},
        .environment = (char *const[]){NULL},
        .streams = FI_DIALOGUE,
        .seconds = FI_PASSWORD_SECONDS,
        .uid = getuid(),
        .gid = getgid(),
    };
    enum fi_password_check result = FI_PASSWORD_UNKNOWN;
    struct fi_ending ending = {0};
    struct fi_supervised helper;
    struct fi_fault ignored;

    if (!fi_supervised_start(&helper, &launch, &ignored))
        return result;
    struct pollfd ended = {.fd = helper.supervisor.channel, .events = POLLIN};
    if (send(helper.output, text, strlen(text) + 1, MSG_NOSIGNAL) > 0 && poll(&ended, 1, -1) == 1) {
        if (fi_supervised_succeeded(&helper, &ending, &ignored))
            result = FI_PASSWORD_MATCHES;
        else if (ending.kind == FI_EXITED && ending.value == PAM_AUTH_ERR)
            result = FI_PASSWORD_DIFFERS;
    }
    fi_supervised_end(&helper);
    return result;
}

static enum fi_password_check check(const char *user, const char *text)
{
    const struct passwd *const account = getpwnam(user);

    if (account == NULL || account->pw_passwd == NULL)
        return FI_PASSWORD_UNKNOWN;
    if (strcmp(account->pw_passwd, "x") != 0)
        return compare(text, account->pw_passwd);
    const struct spwd *const shadow = geteuid() == 0 ? getspnam(account->pw_name) : NULL;
    return shadow != NULL && shadow->sp_pwdp != NULL ? compare(text, shadow->sp_pwdp)
                                                     : ask_unix_helper(account->pw_name, text);
}

int main(void)
{
    static char packet[FI_PASSWORD_PACKET_MAX + 2];

    /* As plain root, it is beyond the signals of whoever runs su. */
    if (prctl(PR_SET_DUMPABLE, 0) != 0 || (geteuid() == 0 && setresuid(0, 0, 0) != 0))
        return 1;
    if (recv(FI_CHANNEL_FD, packet, FI_PASSWORD_PACKET_MAX, 0) <= 0) {
        fputs("facein-password: this program is started by pam_facein, not by hand\n", stderr);
        return 2;
    }
    alarm(FI_PASSWORD_SECONDS);
    const uint8_t reply = (uint8_t)check(packet, packet + strlen(packet) + 1);
    sodium_memzero(packet, sizeof packet);
    return fi_packet_send(FI_CHANNEL_FD, (struct fi_bytes){&reply, 1}) ? 0 : 1;
}
