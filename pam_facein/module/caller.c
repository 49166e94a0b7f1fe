/* What can be told about the calling program, and the defaults that follow from it. */
#include "pam_facein/module/attempt.h"

#include <errno.h>
#include <link.h>
#include <pwd.h>
#include <security/pam_modutil.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/formats/command_line.h"
#include "common/system/process.h"

#define COMMAND_LINE_MAX 4096
#define EDITOR_NAME "sudoedit"

static const char *item(pam_handle_t *pamh, int type)
{
    const void *value = NULL;
    return pam_get_item(pamh, type, &value) == PAM_SUCCESS && value != NULL ? value : "";
}

static bool is_loopback(const char *host)
{
    static const char *const names[] = {"", "localhost", "127.0.0.1", "::1"};

    for (size_t i = 0; i < FI_COUNT(names); i++) {
        if (fi_span_is_caseless(fi_span_of(host), names[i]))
            return true;
    }
    return false;
}

/* Stops at the first object, which is the program itself. */
static int find_sudo_rs_mark(struct dl_phdr_info *program, size_t size, void *found)
{
    static const char mark[] = "sudoers-rs";

    (void)size;
    for (size_t i = 0; i < program->dlpi_phnum; i++) {
        const ElfW(Phdr) *const segment = &program->dlpi_phdr[i];
        // NOLINTNEXTLINE(performance-no-int-to-ptr): ELF gives addresses as numbers
        const void *const start = (const void *)(program->dlpi_addr + segment->p_vaddr);

        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R &&
            memmem(start, segment->p_filesz, mark, strlen(mark)) != NULL)
            *(bool *)found = true;
    }
    return 1;
}

/* sudo-rs is installed under sudo's own name, so it is known by its sudoers file's name. */
static bool is_sudo_rs(void)
{
    bool found = false;

    if (getauxval(AT_SECURE) != 0)
        dl_iterate_phdr(find_sudo_rs_mark, &found);
    return found;
}

/* With no terminal, sudo runs an askpass unbidden if there is a display. */
static enum sight sudo_sight(const struct caller *caller, struct fi_sudo_options options)
{
    if (options.never_asks)
        return SIGHT_UNSURE;
    if (options.askpass)
        return SIGHT_ASKPASS;
    if (options.standard_input)
        return SIGHT_FED;
    if (terminal_is_there())
        return caller->prompt_replaced ? SIGHT_REWORDED : SIGHT_TERMINAL;
    return fi_session_has_display() ? SIGHT_ASKPASS : SIGHT_UNSURE;
}

static void describe_sudo(struct caller *caller, struct fi_span arguments, bool cut)
{
    const struct fi_sudo_options options = fi_sudo_options_in(arguments);
    const char *const prompt = fi_environment_value("SUDO_PROMPT");

    caller->prompt_replaced = cut || options.standard_input || options.prompt;
    caller->is_sudo_rs = is_sudo_rs();
    /* An empty prompt of its own makes sudo-rs leave ours out too. */
    caller->prompt_replaced |= caller->is_sudo_rs && prompt != NULL && prompt[0] == '\0';
    caller->mute =
        caller->is_sudo_rs && !options.standard_input && !options.askpass && !terminal_is_there();
    caller->awaits_prompt = options.standard_input && options.prompt;
    caller->names_askpass = options.askpass;
    caller->may_lack_askpass = !options.askpass && !fi_environment_has("SUDO_ASKPASS");
    caller->sight = sudo_sight(caller, options);
}

/* su reads standard input and prompts on standard error. doas uses the terminal for both. */
static void describe_other_command(struct caller *caller)
{
    caller->awaits_prompt = caller->service->kind == FI_SERVICE_LOGIN &&
                            getauxval(AT_SECURE) != 0 && isatty(STDERR_FILENO) != 1;
    if (isatty(STDIN_FILENO) == 1 && !caller->awaits_prompt)
        caller->sight = SIGHT_SURE;
    else
        caller->sight = caller->service->kind == FI_SERVICE_LOGIN ? SIGHT_FED : SIGHT_UNSURE;
}

/*
 * The caller chooses argv[0], so it counts only where it changes what sudo does. Which names make
 * an editor of sudo-rs depends on its release.
 */
const char *caller_program(const struct caller *caller, struct fi_span called)
{
    struct fi_span name;

    while (fi_span_split(&called, '/', &name))
        continue;
    if (caller->service->kind != FI_SERVICE_SUDO ||
        memmem(name.text, name.length, EDITOR_NAME, strlen(EDITOR_NAME)) == NULL)
        return caller->service->name;
    return fi_span_is_exactly(name, EDITOR_NAME) && !caller->is_sudo_rs ? EDITOR_NAME
                                                                        : "sudo or " EDITOR_NAME;
}

/* The action comes from the raw command line, since sudo-rs lets the caller set SUDO_COMMAND. */
static void describe_command(struct caller *caller)
{
    char buffer[COMMAND_LINE_MAX];
    struct fi_span arguments = fi_process_file(getpid(), "cmdline", buffer, sizeof buffer);
    const bool cut = arguments.length == sizeof buffer;
    struct fi_span program;

    fi_span_split(&arguments, '\0', &program);
    if (caller->service->kind == FI_SERVICE_SUDO)
        describe_sudo(caller, arguments, cut);
    else
        describe_other_command(caller);
    if (strcmp(caller_program(caller, program), caller->service->name) != 0)
        fi_append(caller->action, sizeof caller->action, EDITOR_NAME);
    /* The buffer has room for one byte more than a challenge, which then marks it as shortened. */
    fi_append_arguments(caller->action, sizeof caller->action, arguments);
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
    caller->names_remote_host =
        !is_loopback(caller->remote_host) || fi_service_serves_network(caller->service_name);
    if (caller->service->runs_command) {
        describe_command(caller);
        fi_seat_find(&caller->seat, fi_environment_value("TMUX"), fi_environment_value("TMUX_PANE"),
                     getuid(), getgid());
    }
}

const char *caller_terminal(const struct attempt *attempt)
{
    return item(attempt->pamh, PAM_TTY);
}

bool caller_is_remote(const struct attempt *attempt)
{
    return attempt->caller.is_sshd || attempt->caller.names_remote_host ||
           pam_getenv(attempt->pamh, "SSH_CONNECTION") != NULL ||
           fi_seat_is_remote(&attempt->caller.seat);
}

/* sshd is known by its PAM_TTY, since its service name can be changed. */
struct fi_routes caller_routes(const struct attempt *attempt)
{
    static const struct fi_service other_network_server = {.routes = {{FI_ROUTE_NONE}}};
    const struct fi_service *service = attempt->caller.service;

    if (attempt->caller.is_sshd)
        service = fi_service_named("sshd");
    else if (attempt->caller.names_remote_host)
        service = &other_network_server;
    else if (service->kind == FI_SERVICE_SSHD)
        service = fi_service_named("");
    return fi_service_routes(service, &attempt->settings);
}

enum fi_route caller_last_route(const struct attempt *attempt)
{
    const struct fi_routes routes = caller_routes(attempt);
    size_t last = 0;

    while (routes.order[last + 1] != FI_ROUTE_NONE)
        last++;
    return routes.order[last];
}

static bool shows_prompts(const struct caller *caller)
{
    if (caller->service->prompts == FI_PROMPTS_UNKNOWN)
        return isatty(STDIN_FILENO) == 1;
    return caller->service->prompts == FI_PROMPTS_SHOWN;
}

enum sight caller_sight(const struct attempt *attempt)
{
    const struct fi_service *const service = attempt->caller.service;

    if (service->prompts == FI_PROMPTS_BLIND || service->answers_once)
        return SIGHT_BLIND;
    if (service->runs_command)
        return attempt->caller.sight;
    if (service->prompts == FI_PROMPTS_SHOWN)
        return SIGHT_SURE;
    return shows_prompts(&attempt->caller) ? SIGHT_UNSURE : SIGHT_BLIND;
}

bool sight_is_scripted(enum sight sight)
{
    return sight == SIGHT_FED || sight == SIGHT_ASKPASS || sight == SIGHT_BLIND;
}

bool caller_is_owner(const struct attempt *attempt)
{
    struct ucred asker = {.uid = getuid()};
    socklen_t size = sizeof asker;

    /* From polkit 127, systemd starts the helper as root, with the asker on its input. */
    if (asker.uid == 0 && attempt->caller.service->kind == FI_SERVICE_ELEVATES &&
        getsockopt(STDIN_FILENO, SOL_SOCKET, SO_PEERCRED, &asker, &size) != 0 && errno != ENOTSOCK)
        return false;
    if (asker.uid == 0)
        return true;
    const struct passwd *const account = pam_modutil_getpwnam(attempt->pamh, attempt->user);
    return account != NULL && account->pw_uid == asker.uid;
}

enum fi_pin_mode caller_pin_mode(const struct attempt *attempt)
{
    const enum fi_pin_setting setting = attempt->settings.pin;
    const enum sight sight = caller_sight(attempt);

    if (setting == FI_PIN_NEVER || attempt->settings.start_on_empty ||
        (setting == FI_PIN_BY_SERVICE && !shows_prompts(&attempt->caller)))
        return FI_PIN_MODE_NEVER;
    return sight_is_scripted(sight) || sight == SIGHT_REWORDED ? FI_PIN_MODE_UNSEEN
                                                               : FI_PIN_MODE_SEEN;
}
