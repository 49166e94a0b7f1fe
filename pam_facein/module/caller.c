/* What can be told about the calling program, and the defaults that follow from it. */
#include "pam_facein/module/attempt.h"

#include <string.h>
#include <unistd.h>

#include "common/escape.h"
#include "common/process.h"

#define COMMAND_LINE_MAX 4096

static const char *item(pam_handle_t *pamh, int type)
{
    const void *value = NULL;
    return pam_get_item(pamh, type, &value) == PAM_SUCCESS && value != NULL ? value : "";
}

static bool is_loopback(const char *host)
{
    static const char *const names[] = {"", "localhost", "127.0.0.1", "::1"};

    for (size_t i = 0; i < FI_COUNT(names); i++) {
        if (fi_span_is(fi_span_of(host), names[i]))
            return true;
    }
    return false;
}

/* Errs towards yes, which only keeps the key's last PIN tries from this prompt. */
static bool sudo_replaces_prompt(struct fi_span arguments)
{
    bool may_be_value = false;

    while (arguments.length > 0) {
        struct fi_span argument;

        fi_span_split(&arguments, '\0', &argument);
        if (fi_span_skip(&argument, "--")) {
            if (fi_span_skip(&argument, "st") || fi_span_skip(&argument, "pro"))
                return true;
            may_be_value = argument.length > 0;
        } else if (fi_span_skip(&argument, "-")) {
            if (memchr(argument.text, 'S', argument.length) != NULL ||
                memchr(argument.text, 'p', argument.length) != NULL)
                return true;
            may_be_value =
                argument.length > 0 && strchr("CDRTUghrtu", argument.text[argument.length - 1]);
        } else if (!may_be_value && memchr(argument.text, '=', argument.length) == NULL) {
            return false;
        } else {
            may_be_value = false;
        }
    }
    return false;
}

/* The buffer has room for one byte more than a challenge, which then marks it as shortened. */
static void join(char *action, size_t size, struct fi_span arguments)
{
    while (arguments.length > 0) {
        struct fi_span argument;

        fi_span_split(&arguments, '\0', &argument);
        const bool plain =
            argument.length > 0 && memchr(argument.text, ' ', argument.length) == NULL;
        fi_append(action, size, "%s%s%.*s%s", action[0] != '\0' ? " " : "", plain ? "" : "'",
                  (int)argument.length, argument.text, plain ? "" : "'");
    }
}

/* From the raw command line, since sudo-rs lets the caller set SUDO_COMMAND. */
static void describe_command(struct caller *caller)
{
    char buffer[COMMAND_LINE_MAX];
    struct fi_span arguments = fi_process_file(getpid(), "cmdline", buffer, sizeof buffer);
    const bool cut = arguments.length == sizeof buffer;
    struct fi_span program;

    fi_span_split(&arguments, '\0', &program);
    caller->prompt_replaced = caller->service->is_sudo && (cut || sudo_replaces_prompt(arguments));
    join(caller->action, sizeof caller->action, arguments);
    /* A huge argv[0] must not push the command out of sight unremarked. */
    if (cut)
        fi_append(caller->action, sizeof caller->action, FI_SHORTENED);
}

void caller_describe(struct caller *caller, pam_handle_t *pamh)
{
    caller->service_name = item(pamh, PAM_SERVICE);
    caller->service = fi_service_named(caller->service_name);
    caller->remote_host = item(pamh, PAM_RHOST);
    caller->is_sshd = strcmp(item(pamh, PAM_TTY), "ssh") == 0;
    caller->names_remote_host = !is_loopback(caller->remote_host);
    if (caller->service->runs_command)
        describe_command(caller);
}

bool caller_is_remote(const struct attempt *attempt)
{
    return attempt->caller.is_sshd || attempt->caller.names_remote_host ||
           pam_getenv(attempt->pamh, "SSH_CONNECTION") != NULL || fi_session_is_remote();
}

struct fi_routes caller_routes(const struct attempt *attempt)
{
    const struct caller *const caller = &attempt->caller;

    if (attempt->settings.routes.order[0] != FI_ROUTE_NONE)
        return attempt->settings.routes;
    if (caller->is_sshd)
        return (struct fi_routes){{FI_ROUTE_SSH}};
    if (caller->names_remote_host)
        return (struct fi_routes){{FI_ROUTE_NONE}};
    if (caller->service->forwards)
        return (struct fi_routes){{FI_ROUTE_AGENT, FI_ROUTE_LOCAL}};
    return (struct fi_routes){{FI_ROUTE_LOCAL}};
}

static bool shows_prompts(const struct caller *caller)
{
    if (caller->service->prompts == FI_PROMPTS_UNKNOWN)
        return isatty(STDIN_FILENO) == 1;
    return caller->service->prompts == FI_PROMPTS_SHOWN;
}

enum fi_pin_mode caller_pin_mode(const struct attempt *attempt)
{
    const struct caller *const caller = &attempt->caller;
    const enum fi_pin_setting setting = attempt->settings.pin;
    /* su takes its answers from standard input, which a script may be feeding. */
    const bool fed =
        caller->service->runs_command && !caller->service->is_sudo && isatty(STDIN_FILENO) != 1;

    if (setting == FI_PIN_NEVER || attempt->settings.start_on_empty ||
        (setting == FI_PIN_BY_SERVICE && !shows_prompts(caller)))
        return FI_PIN_MODE_NEVER;
    return shows_prompts(caller) && !caller->prompt_replaced && !fed ? FI_PIN_MODE_SEEN
                                                                     : FI_PIN_MODE_UNSEEN;
}
