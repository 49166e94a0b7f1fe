/*
 * The module's pam_sm_authenticate, under real libpam and over real files. It succeeds only if the
 * user's own key answered this very challenge, and it shows and logs nothing harmful.
 *
 * An input is a service, a user, a route, a byte of options, and then the opponent's moves.
 */
#include <security/pam_appl.h>
#include <security/pam_modules.h>
#include <stdarg.h>
#include <stdio.h>

#include "tests/fuzz/login/opponent.h"
#include "tests/unit/support/files.h"
#include "tests/unit/support/signer.h"

#define CALLS_MAX 3 /* sudo's tries */

enum option {
    TOUCH_IS_ENOUGH = 0x01,
    IGNORE_UNENROLLED = 0x02,
    START_ON_EMPTY = 0x04,
    ASK_PIN = 0x08,
    DEBUG = 0x10,
    SILENT = 0x20,
    UNDER_SSHD = 0x40,
    FROM_ELSEWHERE = 0x80,
};

static const char *const services[] = {"login", "sudo", "su", "sshd", "swaylock"};
static const char *const users[] = {"alice", "bob", "root", "nobody-at-all", "../users/alice"};
static const char *const routes[] = {"routes=local",
                                     "routes=agent",
                                     "routes=ssh",
                                     "routes=paste",
                                     "routes=ssh-agent",
                                     "routes=agent,ssh-agent,local,ssh,paste",
                                     "" /* the service's own */};

struct login {
    pam_handle_t *pamh;
    const char *route;
    uint8_t options;
    bool started;
    int code;
};

void __wrap_pam_syslog(const pam_handle_t *pamh, int priority, const char *format, ...)
{
    char line[8192];
    va_list values;

    (void)pamh, (void)priority;
    va_start(values, format);
    vsnprintf(line, sizeof line, format, values);
    va_end(values);
    REQUIRE(is_harmless(line));
}

static void call_module(struct login *login)
{
    const uint8_t options = login->options;
    const char *arguments[] = {
        login->route,
        ("host_keys=" SCRATCH "/host.pub"),
        options & TOUCH_IS_ENOUGH ? "verify=touch" : "",
        options & IGNORE_UNENROLLED ? "unenrolled=ignore" : "",
        options & START_ON_EMPTY ? "start=empty" : "",
        options & ASK_PIN ? "pin=ask" : "",
        options & DEBUG ? "debug" : "",
    };

    opponent.used_the_key = false;
    login->code = pam_sm_authenticate(login->pamh, options & SILENT ? PAM_SILENT : 0,
                                      FI_COUNT(arguments), arguments);
    REQUIRE(login->code != PAM_SUCCESS || opponent.used_the_key);
    REQUIRE(login->code != PAM_IGNORE ||
            (options & IGNORE_UNENROLLED && strcmp(opponent.user, "root") == 0));
}

/* libpam keeps some calls for modules, so ours is called from within pam_echo's message. */
static int converse(int count, const struct pam_message **messages, struct pam_response **replies,
                    void *context)
{
    struct login *const login = context;
    const int style = messages[0]->msg_style;

    REQUIRE(count == 1 && is_harmless(messages[0]->msg));
    if (!login->started) {
        login->started = true;
        call_module(login);
        for (int calls = 1; calls < CALLS_MAX && login->code != PAM_SUCCESS &&
                            opponent.script.left > 0 && !opponent.script.failed;
             calls++)
            call_module(login);
    }
    *replies = calloc(1, sizeof **replies);
    REQUIRE(*replies != NULL);
    if (style == PAM_PROMPT_ECHO_ON || style == PAM_PROMPT_ECHO_OFF)
        (*replies)->resp = opponent_reply();
    return PAM_SUCCESS;
}

static int log_in(struct fi_reader script)
{
    const char *const service = services[fi_read_u8(&script) % FI_COUNT(services)];
    const char *const user = users[fi_read_u8(&script) % FI_COUNT(users)];
    struct login login = {.route = routes[fi_read_u8(&script) % FI_COUNT(routes)]};
    const struct pam_conv conversation = {converse, &login};

    login.options = fi_read_u8(&script);
    opponent = (struct opponent){script, user, login.options & TOUCH_IS_ENOUGH, false};
    REQUIRE(pam_start_confdir(service, user, &conversation, SCRATCH, &login.pamh) == PAM_SUCCESS);
    if (login.options & UNDER_SSHD)
        REQUIRE(pam_set_item(login.pamh, PAM_TTY, "ssh") == PAM_SUCCESS);
    if (login.options & FROM_ELSEWHERE)
        REQUIRE(pam_set_item(login.pamh, PAM_RHOST, "far\033[2J\naway") == PAM_SUCCESS);
    REQUIRE(pam_authenticate(login.pamh, 0) == PAM_SUCCESS && login.started);
    pam_end(login.pamh, PAM_SUCCESS);
    if (login.code == PAM_SUCCESS)
        opponent_forget_counters();
    return login.code;
}

/* A set-up in which nobody could log in would prove nothing. */
static void require_each_route_admits(void)
{
    for (enum fi_route route = FI_ROUTE_LOCAL; route <= FI_ROUTE_SSH_AGENT; route++) {
        const uint8_t script[] = {0,
                                  0,
                                  (uint8_t)(route - FI_ROUTE_LOCAL),
                                  route == FI_ROUTE_SSH ? UNDER_SSHD : 0,
                                  MOVE_PROOF,
                                  route == FI_ROUTE_SSH_AGENT ? KEY_OPENSSH : KEY_P256,
                                  VERIFIED,
                                  1,
                                  fi_route_is_bound(route) ? BOUND_TO_THIS_HOST : BOUND_TO_NOTHING,
                                  TRICK_NONE};

        REQUIRE(log_in(fi_reader_over(script, sizeof script)) == PAM_SUCCESS);
    }
}

PARSER('L', login)
{
    static bool prepared;

    if (!prepared) {
        prepared = true;
        opponent_prepare();
        put(SCRATCH "/other", "auth required pam_echo.so begin\n");
        REQUIRE(setenv("SSH_AUTH_SOCK", "/agent", 1) == 0);
        require_each_route_admits();
    }
    log_in(as_reader(input));
}
