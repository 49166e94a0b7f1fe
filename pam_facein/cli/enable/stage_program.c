#include "pam_facein/cli/enable/stage_program.h"

#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/paths.h"
#include "common/channel/window_call.h"
#include "pam_facein/cli/enable/stage.h"
#include "pam_facein/cli/enable/sudo_drop_in.h"
#include "pam_facein/cli/machine/routes.h"
#include "pam_facein/cli/machine/sudo_settings.h"
#include "pam_facein/cli/stack/rule.h"

#define FAILLOCK_CONFIGURATION "/etc/security/faillock.conf"
#define LOGIN_DEFS "/etc/login.defs"

static bool scratch_at(struct fi_span path, struct fi_fault *fault)
{
    struct fi_path copy;

    path = fi_span_trim(path);
    /* sudo's paths may go on with escapes such as %{user}. */
    const char *const escape = memchr(path.text, '%', path.length);
    if (escape != NULL)
        path.length = (size_t)(escape - path.text);
    while (path.length > 0 && path.text[path.length - 1] == '/')
        path.length--;
    return path.length == 0 || path.text[0] != '/' ||
           !fi_span_copy(path, copy.text, sizeof copy.text) || stage_scratch(copy.text, fault);
}

static bool scratch_configured_tallies(struct fi_fault *fault)
{
    struct fi_file file = {0};
    struct fi_span line;
    struct fi_span setting;
    bool ok = access(FAILLOCK_CONFIGURATION, F_OK) != 0 ||
              stack_read_file(&file, FAILLOCK_CONFIGURATION, fault);

    for (struct fi_lines lines = fi_lines_over(fi_file_span(&file));
         ok && fi_lines_next(&lines, &line);) {
        fi_span_split(&line, '#', &setting);
        if (!fi_span_skip_caseless(&setting, "dir"))
            continue;
        setting = fi_span_trim(setting);
        fi_span_skip_caseless(&setting, "=");
        ok = scratch_at(setting, fault);
    }
    fi_file_free(&file);
    return ok;
}

static bool scratch_tallies_of(const char *service, struct fi_fault *fault)
{
    struct stack stack = {0};
    bool ok = stack_load(&stack, service, fault);

    for (size_t i = 0; ok && i < stack.count; i++) {
        struct fi_span rest = fi_span_of(stack.rules[i].arguments);
        struct fi_span word;

        while (ok && rule_runs(&stack.rules[i], "pam_faillock.so") && fi_span_word(&rest, &word))
            ok = !fi_span_skip_caseless(&word, "dir=") || scratch_at(word, fault);
    }
    stack_free(&stack);
    return ok;
}

static bool scratch_sudo_directory(const struct trial *trial, const char *setting,
                                   struct fi_fault *fault)
{
    const struct sudoers_verdict verdict = sudo_value_of(trial->account, setting);
    return verdict.answer != ANSWER_YES || scratch_at(fi_span_of(verdict.value.text), fault);
}

/* It sees the key when the stage does not, so it is asked only where no other route would ask. */
static bool hide_window(const struct trial *trial, struct fi_fault *fault)
{
    const struct fi_path window = fi_window_directory(trial->account->uid);
    const bool needed = trial->offer == OFFER_KEY &&
                        !route_is_in_use(trial->plan->service, trial->settings, FI_ROUTE_LOCAL);

    return needed || access(window.text, F_OK) != 0 || stage_scratch(window.text, fault);
}

/* Tickets, tallies and logs must be writable, or the program would not do as it really does. */
static bool scratch_records(const struct trial *trial, struct fi_fault *fault)
{
    static const char *const usual[] = {"/run/sudo",     "/run/sudo-rs",       "/run/doas",
                                        "/run/faillock", "/run/pam_timestamp", "/var/log"};

    for (size_t i = 0; i < FI_COUNT(usual); i++) {
        if (access(usual[i], F_OK) == 0 && !stage_scratch(usual[i], fault))
            return false;
    }
    return hide_window(trial, fault) && scratch_configured_tallies(fault) &&
           scratch_tallies_of(trial->plan->service->stacks[0], fault) &&
           (trial->plan->service->kind != FI_SERVICE_SUDO ||
            (scratch_sudo_directory(trial, "timestampdir", fault) &&
             scratch_sudo_directory(trial, "iolog_dir", fault)));
}

static bool put_edits(const struct edits *edits, struct fi_fault *fault)
{
    for (size_t i = 0; i < edits->count; i++) {
        const struct edit *const edit = &edits->items[i];

        if (!stage_put(fi_path_in(edit->directory, edit->name).text, &edit->after, edit->mode,
                       fault))
            return false;
    }
    return true;
}

/* A retry would cost a second touch, and a pause after a failure only time. */
static bool allow_one_try(const struct trial *trial, struct fi_fault *fault)
{
    if (access(FAILLOCK_CONFIGURATION, F_OK) == 0 &&
        !stage_surround(FAILLOCK_CONFIGURATION, "", "\nnodelay\n", 0644, fault))
        return false;
    if (trial->plan->service->kind == FI_SERVICE_SUDO)
        return trial->offer != OFFER_KEY ||
               stage_surround(SUDOERS_DROP_IN_DIRECTORY "/" SUDOERS_DROP_IN_NAME, "",
                              "\nDefaults passwd_tries=1\n", 0440, fault);
    /* util-linux reads the form with "=". Debian 12's login skips it, and protests at the other. */
    return access(LOGIN_DEFS, F_OK) != 0 ||
           stage_surround(LOGIN_DEFS, "", "\nFAIL_DELAY=0\nLOGIN_RETRIES 1\n", 0644, fault);
}

/*
 * A real session would register with logind and mount homes. It would also run the user's code,
 * which could stay on the stage and keep today's stacks and groups for itself.
 */
static bool stop_at_the_session(const struct fi_service *service, struct fi_fault *fault)
{
    for (const char *const *name = service->stacks; *name != NULL; name++) {
        const struct fi_path path = fi_path_in(STACK_DIRECTORY, *name);

        if (access(path.text, F_OK) == 0 &&
            !stage_surround(path.text,
                            "session optional pam_warn.so\nsession requisite pam_deny.so\n", "",
                            0644, fault))
            return false;
    }
    return true;
}

static bool take_terminal(const char *path, struct fi_fault *fault)
{
    const int fd = setsid() > 0 ? open(path, O_RDWR) : -1;

    if (fd < 0 || dup2(fd, STDIN_FILENO) < 0 || dup2(fd, STDOUT_FILENO) < 0 ||
        dup2(fd, STDERR_FILENO) < 0)
        return fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot open a terminal");
    if (fd > STDERR_FILENO)
        close(fd);
    return true;
}

/* A key that is hidden on purpose is not worth waiting for. */
static bool wait_for_no_key(const struct trial *trial, struct fi_fault *fault)
{
    char section[128] = "";

    fi_append(section, sizeof section, "\n[%s]\nwait=0\n", trial->plan->service->name);
    return trial->offer == OFFER_KEY ||
           stage_surround(FI_CONFIGURATION_FILE, "", section, 0644, fault);
}

static bool set_stage(const struct trial *trial, struct backstage *backstage)
{
    struct fi_fault *const fault = &backstage->fault;

    return stage_enter(fault) && put_edits(trial->edits, fault) && scratch_records(trial, fault) &&
           allow_one_try(trial, fault) && wait_for_no_key(trial, fault) &&
           (trial->plan->service->kind != FI_SERVICE_LOGIN ||
            stop_at_the_session(trial->plan->service, fault)) &&
           (trial->offer != OFFER_PASSWORD || stage_password(backstage->password, fault)) &&
           stage_take_log(backstage->log, fault) && take_terminal(backstage->terminal, fault);
}

static _Noreturn void give_up(struct backstage *backstage)
{
    backstage->broken = true;
    _exit(1);
}

struct environment {
    char entries[8][FI_PATH_SIZE + 32];
    char *list[9];
    size_t count;
};

static void add_variable(struct environment *environment, const char *name, const char *value)
{
    char *const entry = environment->entries[environment->count];

    if (value != NULL && fi_append(entry, sizeof environment->entries[0], "%s=%s", name, value))
        environment->list[environment->count++] = entry;
}

static bool become(const struct account *account)
{
    return initgroups(account->name, account->gid) == 0 && setgid(account->gid) == 0 &&
           setuid(account->uid) == 0;
}

static _Noreturn void start(const struct trial *trial, bool with_key, struct backstage *backstage)
{
    char *arguments[TRIAL_ARGUMENTS_MAX];
    struct environment environment = {0};
    struct fi_path path;

    /* exec changes nothing, whatever its prototype says. */
    memcpy(arguments, trial->arguments, sizeof arguments);
    add_variable(&environment, "PATH", "/usr/sbin:/usr/bin:/sbin:/bin");
    add_variable(&environment, "LC_ALL", "C");
    add_variable(&environment, "TERM", "dumb");
    add_variable(&environment, "HOME", trial->account->home);
    if (with_key) {
        account_adopt_agent();
        add_variable(&environment, "SSH_AUTH_SOCK", getenv("SSH_AUTH_SOCK"));
        add_variable(&environment, "SSH_CONNECTION", getenv("SSH_CONNECTION"));
    } else if (!stage_hide_keys(&backstage->fault)) {
        give_up(backstage);
    }
    if (syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0) == 0 &&
        program_locate(&path, trial->arguments[0]) && chdir("/") == 0 &&
        (trial->is_login || become(trial->account)))
        execve(path.text, arguments, environment.list);
    fi_fail_errno(&backstage->fault, FI_SYSTEM_ERROR, "cannot run %s", trial->arguments[0]);
    give_up(backstage);
}

static volatile sig_atomic_t running;

/* sudo would sit out a hangup, and leave the key blinking. */
static void abandon(int signal_number)
{
    (void)signal_number;
    if (running > 0)
        kill(running, SIGKILL);
    _exit(1);
}

static bool admits(const struct trial *trial, bool with_key, struct backstage *backstage)
{
    const pid_t pid = fork();
    int status = 1;

    if (pid == 0)
        start(trial, with_key, backstage);
    running = pid;
    if (pid < 0 || waitpid(pid, &status, 0) != pid) {
        fi_fail_errno(&backstage->fault, FI_SYSTEM_ERROR, "cannot run %s", trial->arguments[0]);
        give_up(backstage);
    }
    running = 0;
    return status == 0;
}

/* When the watcher dies, its end of the terminal closes, and this session gets a hangup. */
void stage_program(const struct trial *trial, struct backstage *backstage)
{
    const bool with_key = trial->offer == OFFER_KEY;

    signal(SIGHUP, abandon);
    if (!set_stage(trial, backstage))
        give_up(backstage);
    /* login must lead the session itself, and gives its terminal up. */
    if (trial->is_login && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0)
        start(trial, with_key, backstage);
    if (!admits(trial, with_key, backstage))
        _exit(1);
    /* A ticket is tied to a terminal or a parent, so the second run shares both. */
    backstage->admitted = true;
    _exit(!trial->twice || admits(trial, false, backstage) ? 0 : 1);
}
