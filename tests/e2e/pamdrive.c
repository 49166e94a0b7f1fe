/*
 * Calls pam_authenticate through real libpam, with a scripted conversation.
 * Prints "STYLE: TEXT" for each message and "result: CODE" for each call, and exits with 0 if
 * the last call succeeded, 1 if it did not, and 2 if it could not be made.
 */
#include <err.h>
#include <fcntl.h>
#include <getopt.h>
#include <pwd.h>
#include <security/pam_appl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <syslog.h>
#include <unistd.h>

enum {
    ANSWERS_MAX = 256,
    DESCRIPTORS_SHOWN = 64,
    BROKEN = 2
};

enum option_code {
    ANSWER_TEXT = 1,
    ANSWER_NULL,
    ANSWER_NOTHING,
    ANSWER_FAILURE,
    ANSWER_NO_MEMORY,
    REAL_USER,
    REPEAT,
    RHOST,
    RUSER,
    SETCRED,
    SILENT,
    STATE,
    TTY,
};

struct answer {
    enum option_code kind;
    const char *text;
};

struct script {
    const char *service, *user, *real_user, *rhost, *ruser, *tty;
    long repeat;
    int flags;
    bool setcred, state;
    struct answer answers[ANSWERS_MAX];
    size_t answer_count, answers_used;
};

static const char usage[] =
    "usage: pamdrive [OPTION...] SERVICE USER\n"
    "  --answer=TEXT     answer the next prompt; once the answers run out, stdin is read\n"
    "  --answer-null     ... with a NULL text\n"
    "  --answer-nothing  ... with success and no replies\n"
    "  --answer-failure  ... with PAM_CONV_ERR\n"
    "  --answer-no-memory  ... with PAM_BUF_ERR\n"
    "  --real-user=USER  keep root as the effective user only, as a setuid program does\n"
    "  --repeat=N        authenticate N times on one handle\n"
    "  --rhost=HOST, --ruser=USER, --tty=NAME  set that item\n"
    "  --setcred         call pam_setcred at the end\n"
    "  --silent          pass PAM_SILENT\n"
    "  --state           print the process's state at the start and after each call";

#define NAMED(code) [code] = #code
static const char *const code_names[] = {
    NAMED(PAM_SUCCESS),
    NAMED(PAM_OPEN_ERR),
    NAMED(PAM_SYMBOL_ERR),
    NAMED(PAM_SERVICE_ERR),
    NAMED(PAM_SYSTEM_ERR),
    NAMED(PAM_BUF_ERR),
    NAMED(PAM_PERM_DENIED),
    NAMED(PAM_AUTH_ERR),
    NAMED(PAM_CRED_INSUFFICIENT),
    NAMED(PAM_AUTHINFO_UNAVAIL),
    NAMED(PAM_USER_UNKNOWN),
    NAMED(PAM_MAXTRIES),
    NAMED(PAM_CRED_UNAVAIL),
    NAMED(PAM_CRED_ERR),
    NAMED(PAM_CONV_ERR),
    NAMED(PAM_AUTHTOK_ERR),
    NAMED(PAM_TRY_AGAIN),
    NAMED(PAM_IGNORE),
    NAMED(PAM_ABORT),
    NAMED(PAM_MODULE_UNKNOWN),
    NAMED(PAM_BAD_ITEM),
    NAMED(PAM_CONV_AGAIN),
    NAMED(PAM_INCOMPLETE),
};

static void print_code(const char *label, int code)
{
    if ((size_t)code < sizeof code_names / sizeof *code_names && code_names[code])
        printf("%s: %s\n", label, code_names[code]);
    else
        printf("%s: %d\n", label, code);
}

static void print_message(const struct pam_message *message)
{
    static const char *const styles[] = {
        [PAM_PROMPT_ECHO_OFF] = "echo_off",
        [PAM_PROMPT_ECHO_ON] = "echo_on",
        [PAM_ERROR_MSG] = "error",
        [PAM_TEXT_INFO] = "info",
    };
    if (message->msg_style < PAM_PROMPT_ECHO_OFF || message->msg_style > PAM_TEXT_INFO)
        errx(BROKEN, "unknown message style %d", message->msg_style);
    printf("%s: ", styles[message->msg_style]);
    for (const unsigned char *byte = (const unsigned char *)message->msg; *byte; byte++)
        printf(*byte < ' ' || *byte > '~' || *byte == '\\' ? "\\x%02x" : "%c", *byte);
    putchar('\n');
}

static struct answer next_answer(struct script *script)
{
    static char line[4096];
    if (script->answers_used < script->answer_count)
        return script->answers[script->answers_used++];
    if (!fgets(line, sizeof line, stdin))
        return (struct answer){ANSWER_FAILURE, NULL};
    line[strcspn(line, "\n")] = '\0';
    return (struct answer){ANSWER_TEXT, line};
}

static int converse(int count, const struct pam_message **messages, struct pam_response **out,
                    void *script)
{
    struct pam_response *replies = calloc((size_t)count, sizeof *replies);
    if (!replies)
        return PAM_BUF_ERR;
    for (int i = 0; i < count; i++) {
        print_message(messages[i]);
        if (messages[i]->msg_style > PAM_PROMPT_ECHO_ON)
            continue;
        struct answer answer = next_answer(script);
        if (answer.kind == ANSWER_TEXT) {
            replies[i].resp = strdup(answer.text);
        } else if (answer.kind != ANSWER_NULL) {
            while (i--)
                free(replies[i].resp);
            free(replies);
            *out = NULL;
            if (answer.kind == ANSWER_NO_MEMORY)
                return PAM_BUF_ERR;
            return answer.kind == ANSWER_NOTHING ? PAM_SUCCESS : PAM_CONV_ERR;
        }
    }
    *out = replies;
    return PAM_SUCCESS;
}

static void apply_option(struct script *script, int code)
{
    switch (code) {
    case ANSWER_TEXT:
    case ANSWER_NULL:
    case ANSWER_NOTHING:
    case ANSWER_FAILURE:
    case ANSWER_NO_MEMORY:
        if (script->answer_count == ANSWERS_MAX)
            errx(BROKEN, "too many answers; give the rest on stdin");
        script->answers[script->answer_count++] = (struct answer){code, optarg};
        break;
    case REAL_USER:
        script->real_user = optarg;
        break;
    case REPEAT:
        script->repeat = strtol(optarg, NULL, 10);
        break;
    case RHOST:
        script->rhost = optarg;
        break;
    case RUSER:
        script->ruser = optarg;
        break;
    case SETCRED:
        script->setcred = true;
        break;
    case SILENT:
        script->flags |= PAM_SILENT;
        break;
    case STATE:
        script->state = true;
        break;
    case TTY:
        script->tty = optarg;
        break;
    default:
        errx(BROKEN, "%s", usage);
    }
}

static void parse_arguments(struct script *script, int argc, char **argv)
{
    static const struct option options[] = {
        {"answer", required_argument, NULL, ANSWER_TEXT},
        {"answer-null", no_argument, NULL, ANSWER_NULL},
        {"answer-nothing", no_argument, NULL, ANSWER_NOTHING},
        {"answer-failure", no_argument, NULL, ANSWER_FAILURE},
        {"answer-no-memory", no_argument, NULL, ANSWER_NO_MEMORY},
        {"real-user", required_argument, NULL, REAL_USER},
        {"repeat", required_argument, NULL, REPEAT},
        {"rhost", required_argument, NULL, RHOST},
        {"ruser", required_argument, NULL, RUSER},
        {"setcred", no_argument, NULL, SETCRED},
        {"silent", no_argument, NULL, SILENT},
        {"state", no_argument, NULL, STATE},
        {"tty", required_argument, NULL, TTY},
        {0},
    };
    for (int code; (code = getopt_long(argc, argv, "", options, NULL)) != -1;)
        apply_option(script, code);
    if (argc - optind != 2 || script->repeat < 1)
        errx(BROKEN, "%s", usage);
    script->service = argv[optind];
    script->user = argv[optind + 1];
}

static void set_real_user(const char *name)
{
    const struct passwd *user = getpwnam(name);
    if (!user || setresgid(user->pw_gid, user->pw_gid, user->pw_gid) != 0 ||
        setresuid(user->pw_uid, 0, 0) != 0)
        errx(BROKEN, "cannot make %s the real user", name);
    /* LeakSanitizer has to trace the process. */
    prctl(PR_SET_DUMPABLE, 1);
}

static void set_item(pam_handle_t *pam, int item, const void *value)
{
    if (value && pam_set_item(pam, item, value) != PAM_SUCCESS)
        errx(BROKEN, "cannot set item %d", item);
}

/* Stands in for libpam's sleep after a failure. */
static void skip_delay(int code, unsigned microseconds, void *script)
{
    (void)code;
    (void)script;
    if (microseconds)
        printf("delay: %u\n", microseconds);
}

/* All that a module has to leave as it found it. */
static void print_state(void)
{
    const mode_t mask = umask(0);
    sigset_t blocked;
    char directory[256];

    umask(mask);
    /* The C library would otherwise connect at the first message, and stay connected. */
    openlog(NULL, LOG_NDELAY, LOG_USER);
    printf("state: ids=%u,%u,%u,%u groups=%d umask=%o cwd=%s children=%d alarm=%u", getuid(),
           geteuid(), getgid(), getegid(), getgroups(0, NULL), mask,
           getcwd(directory, sizeof directory), waitpid(-1, NULL, WNOHANG) != -1, alarm(0));
    for (int fd = 0; fd < DESCRIPTORS_SHOWN; fd++) {
        if (fcntl(fd, F_GETFD) >= 0)
            printf(" fd%d=%x", fd, fcntl(fd, F_GETFL));
    }
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number <= SIGSYS; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        printf(" signal%d=%p,%d", number, (void *)action.sa_handler, sigismember(&blocked, number));
    }
    for (char **entry = environ; *entry; entry++)
        printf(" %s", *entry);
    putchar('\n');
}

int main(int argc, char **argv)
{
    struct script script = {.repeat = 1};
    parse_arguments(&script, argc, argv);
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (script.real_user)
        set_real_user(script.real_user);

    pam_handle_t *pam;
    const struct pam_conv conversation = {converse, &script};
    int code = pam_start(script.service, script.user, &conversation, &pam);
    if (code != PAM_SUCCESS)
        errx(BROKEN, "pam_start: %s", pam_strerror(NULL, code));
    set_item(pam, PAM_RHOST, script.rhost);
    set_item(pam, PAM_RUSER, script.ruser);
    set_item(pam, PAM_TTY, script.tty);
    set_item(pam, PAM_FAIL_DELAY, (const void *)skip_delay);

    if (script.state)
        print_state();
    for (long i = 0; i < script.repeat; i++) {
        code = pam_authenticate(pam, script.flags);
        print_code("result", code);
        if (script.state)
            print_state();
    }
    if (script.setcred)
        print_code("setcred", pam_setcred(pam, script.flags | PAM_ESTABLISH_CRED));
    pam_end(pam, code);
    return code != PAM_SUCCESS;
}
