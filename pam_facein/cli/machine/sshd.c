#include "pam_facein/cli/machine/sshd.h"

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/system/process.h"
#include "pam_facein/cli/machine/program.h"
#include "pam_facein/cli/machine/sshd_sk.h"
#include "pam_facein/cli/stack/stack.h"

#define PRIVILEGE_DIRECTORY "/run/sshd"
#define VENDOR_CONFIGURATION "/usr" SSHD_CONFIGURATION /* where /etc starts out empty */
#define USUAL_PID_FILE "/run/sshd.pid"
#define INCLUDES_MAX 256
#define OPTIONS_MAX 32
#define KEYTAB "/etc/krb5.keytab"

const struct sshd_way sshd_ways[] = {
    {"AuthorizedKeysCommand", "by key files that a program supplies", true, NULL},
    {"TrustedUserCAKeys", "by certificates", true, NULL},
    {"HostbasedAuthentication", "on another host's word", false, NULL},
    {"GSSAPIAuthentication", "by Kerberos tickets", false, KEYTAB},
    {"GSSAPIKeyExchange", "by Kerberos tickets, with no host key to bind a proof to", false,
     KEYTAB},
    {"KerberosAuthentication", "by Kerberos passwords", false, NULL},
    {"PermitEmptyPasswords", "accounts that have an empty password", false, NULL},
    {0},
};

bool sshd_installed(void)
{
    struct fi_path path;
    return program_locate(&path, "sshd");
}

bool sshd_may_serve(void)
{
    return sshd_installed() &&
           (access(SSHD_CONFIGURATION, F_OK) == 0 || access(VENDOR_CONFIGURATION, F_OK) == 0 ||
            access(USUAL_PID_FILE, F_OK) == 0);
}

/* A keyword ends at a blank or at "=". */
static bool split_setting(struct fi_span line, struct fi_span *keyword, struct fi_span *value)
{
    struct fi_span word;

    if (!fi_span_word(&line, &word))
        return false;
    const char *const end = line.text + line.length;
    fi_span_split(&word, '=', keyword);
    *value = fi_span_trim((struct fi_span){word.text, (size_t)(end - word.text)});
    fi_span_skip_caseless(value, "=");
    fi_span_split(value, '#', &word);
    *value = fi_span_trim(word);
    return true;
}

bool sshd_next_value(struct fi_lines *report, const char *keyword, struct fi_span *value)
{
    struct fi_span line, found;

    while (fi_lines_next(report, &line) && split_setting(line, &found, value)) {
        if (fi_span_is_caseless(found, keyword))
            return true;
    }
    return false;
}

struct fi_span sshd_value(struct fi_span report, const char *keyword)
{
    struct fi_lines lines = fi_lines_over(report);
    struct fi_span value;

    return sshd_next_value(&lines, keyword, &value) ? value : fi_span_of("");
}

static bool is_off(struct fi_span value)
{
    return fi_span_is_caseless(value, "no") || fi_span_is_caseless(value, "\"no\"") ||
           fi_span_is_caseless(value, "none");
}

static void note_way(struct sshd_settings *settings, struct fi_span keyword, struct fi_span value)
{
    for (size_t i = 0; sshd_ways[i].keyword != NULL; i++) {
        if (fi_span_is_caseless(keyword, sshd_ways[i].keyword) && !is_off(value))
            settings->ways |= 1U << i;
    }
}

bool sshd_has_way(const struct sshd_settings *settings, const struct sshd_way *way)
{
    return (settings->ways & 1U << (way - sshd_ways)) != 0 &&
           (way->needs == NULL || access(way->needs, F_OK) == 0);
}

/* Every sshd that FaceIn supports reports this many settings, which lead the table below. */
#define ALWAYS_REPORTED 9

/* Gives the setting's bit in the order of the table, or 0 for one that is unknown or too long. */
static uint32_t take_setting(struct sshd_settings *settings, struct fi_span keyword,
                             struct fi_span value)
{
    const struct {
        const char *keyword;
        bool *flag;
        char *text;
        size_t size;
    } known[] = {
        {"UsePAM", &settings->use_pam, NULL, 0},
        {"KbdInteractiveAuthentication", &settings->keyboard_interactive, NULL, 0},
        {"PasswordAuthentication", &settings->password, NULL, 0},
        {"PubkeyAuthentication", &settings->public_key, NULL, 0},
        {"AllowAgentForwarding", &settings->agent_forwarding, NULL, 0},
        {"DisableForwarding", &settings->forwarding_disabled, NULL, 0},
        {"PermitRootLogin", NULL, settings->permit_root_login, sizeof settings->permit_root_login},
        {"AuthenticationMethods", NULL, settings->methods, sizeof settings->methods},
        {"PidFile", NULL, settings->pid_file, sizeof settings->pid_file},
        {"ChallengeResponseAuthentication", &settings->keyboard_interactive, NULL, 0},
        {"PAMServiceName", NULL, settings->pam_service, sizeof settings->pam_service},
        {"AuthorizedKeysFile", NULL, settings->key_files, sizeof settings->key_files},
        {"AgentSocketPath", NULL, settings->agent_socket, sizeof settings->agent_socket},
    };

    note_way(settings, keyword, value);
    for (size_t i = 0; i < FI_COUNT(known); i++) {
        if (!fi_span_is_caseless(keyword, known[i].keyword))
            continue;
        if (known[i].flag != NULL) {
            *known[i].flag = !is_off(value);
            return 1U << i;
        }
        known[i].text[0] = '\0';
        if (fi_append(known[i].text, known[i].size, "%.*s", (int)value.length, value.text))
            return 1U << i;
    }
    return 0;
}

static bool shows_sk_settings(struct fi_span report)
{
    for (const struct sshd_sk_setting *own = sshd_sk_settings; own->keyword != NULL; own++) {
        if (!fi_span_is_exactly(sshd_value(report, own->keyword), own->value))
            return false;
    }
    return true;
}

static bool read_report(struct sshd_settings *settings, struct fi_span report,
                        struct fi_fault *fault)
{
    const uint32_t needed = (1U << ALWAYS_REPORTED) - 1;
    struct fi_lines lines = fi_lines_over(report);
    struct fi_span line, keyword, value;
    uint32_t seen = 0;

    while (fi_lines_next(&lines, &line) && split_setting(line, &keyword, &value))
        seen |= take_setting(settings, keyword, value);
    settings->sk_keys_alone = shows_sk_settings(report);
    return (seen & needed) == needed ||
           fi_failf(fault, FI_BAD_INPUT,
                    "sshd's settings are unknown: 'sshd -T' left some out, or gave one of over %zu "
                    "bytes",
                    sizeof settings->methods - 1);
}

static void note_exception(struct sshd_settings *settings, struct fi_span keyword,
                           struct fi_span value)
{
    struct sshd_settings matched = *settings;
    struct sshd_settings ours = {.keyboard_interactive = true, .methods = SSHD_INTERACTIVE};

    take_setting(&ours, keyword, value);
    settings->match_stops_interactive |= !ours.keyboard_interactive;
    settings->match_sets_methods |= !sshd_methods_of(&ours).facein_alone;
    settings->match_names_methods |= fi_span_is_caseless(keyword, "AuthenticationMethods");
    take_setting(&matched, keyword, value);
    settings->ways = matched.ways;
    if (strcmp(matched.key_files, settings->key_files) != 0)
        fi_append(settings->key_files, sizeof settings->key_files, " %s", matched.key_files);
    if (matched.password != settings->password)
        settings->password_varies = true;
    if (matched.keyboard_interactive != settings->keyboard_interactive)
        settings->keyboard_interactive_varies = true;
    if (strcmp(matched.methods, settings->methods) != 0)
        settings->methods_vary = true;
    if (strcmp(matched.pam_service, settings->pam_service) != 0)
        settings->pam_service_varies = true;
    if (sshd_forwards_agents(&matched) != sshd_forwards_agents(settings))
        settings->forwarding_varies = true;
}

/* 'sshd -T' shows Match blocks only for one given connection, so the files are read for them. */
struct pending_files {
    struct {
        char *path;
        bool in_match;
        bool early; /* sshd reads it no later than FaceIn's drop-in */
    } items[INCLUDES_MAX];
    size_t count;
    bool incomplete; /* a directory could not be listed */
    bool early;      /* the line at hand comes no later than FaceIn's drop-in */
    bool sk_overridden;
};

static int stop_unless_absent(const char *path, int error)
{
    (void)path;
    return error != ENOENT;
}

static void queue_files(struct pending_files *pending, struct fi_span patterns, bool in_match)
{
    struct fi_span word;

    while (fi_span_word(&patterns, &word)) {
        char pattern[FI_PATH_SIZE] = "";
        glob_t found = {0};

        if (fi_span_skip_caseless(&word, "\"") && word.length > 0)
            word.length--;
        fi_append(pattern, sizeof pattern, "%s%.*s", word.text[0] == '/' ? "" : "/etc/ssh/",
                  (int)word.length, word.text);
        const int result = glob(pattern, 0, stop_unless_absent, &found);
        const size_t count = result == 0 ? found.gl_pathc : 0;
        if (result != 0 && result != GLOB_NOMATCH)
            pending->incomplete = true;
        for (size_t i = 0; i < count && pending->count < INCLUDES_MAX; i++) {
            pending->items[pending->count].path = strdup(found.gl_pathv[i]);
            pending->items[pending->count].early = pending->early;
            pending->items[pending->count++].in_match = in_match;
            pending->early &= strcmp(found.gl_pathv[i], SSHD_DROP_IN) != 0;
        }
        globfree(&found);
    }
}

static void scan_file(struct sshd_settings *settings, struct pending_files *pending,
                      struct fi_span text, bool in_match)
{
    struct fi_lines lines = fi_lines_over(text);
    struct fi_span line;
    struct fi_span keyword;
    struct fi_span value;

    while (fi_lines_next(&lines, &line) && split_setting(line, &keyword, &value)) {
        /* Of the Match blocks that fit a login, the first gives the value. */
        pending->sk_overridden |=
            in_match && pending->early && sshd_sk_is_contradicted(keyword, value);
        if (fi_span_is_caseless(keyword, "Match"))
            in_match = true;
        else if (fi_span_is_caseless(keyword, "Include"))
            queue_files(pending, value, in_match);
        else if (in_match)
            note_exception(settings, keyword, value);
        else if (fi_span_is_caseless(keyword, "AgentSocketPath"))
            settings->agent_socket_chosen = true;
        else if (settings->sk_keys_alone && fi_span_is_caseless(keyword, "AuthorizedKeysFile"))
            fi_append(settings->key_files, sizeof settings->key_files, " %.*s", (int)value.length,
                      value.text);
    }
}

/* Those of the running server's options that change its settings, each as one argument. */
struct options {
    char text[OPTIONS_MAX][sizeof((struct sshd_settings *)NULL)->command_line];
    size_t count;
};

/* sshd's title joins its arguments with blanks, so a value runs to the next dash. */
static void read_options(struct options *options, const struct sshd_settings *settings)
{
    const char *at = strstr(settings->command_line, " -");

    for (options->count = 0; at != NULL && options->count < OPTIONS_MAX;) {
        const char *const letter = at + 2 + strspn(at + 2, "46DdeiqRr");

        at = strstr(letter, " -");
        if (*letter == '\0' || strchr("fgho", *letter) == NULL)
            continue;
        const char *const end = at != NULL ? at : letter + strlen(letter);
        const struct fi_span value =
            fi_span_trim((struct fi_span){letter + 1, (size_t)(end - letter) - 1});
        char *const text = options->text[options->count++];

        text[0] = '\0';
        fi_append(text, sizeof options->text[0], "-%c%.*s", *letter, (int)value.length, value.text);
    }
}

static const char *configuration_of(const struct options *options)
{
    for (size_t i = options->count; i > 0; i--) {
        if (options->text[i - 1][1] == 'f')
            return options->text[i - 1] + 2;
    }
    return SSHD_CONFIGURATION;
}

static bool find_exceptions(struct sshd_settings *settings, struct fi_fault *fault)
{
    struct pending_files pending = {.early = true};
    struct options options;
    bool ok = true;

    read_options(&options, settings);
    queue_files(&pending, fi_span_of(configuration_of(&options)), false);
    if (pending.count == 0)
        queue_files(&pending, fi_span_of(VENDOR_CONFIGURATION), false);
    if (pending.count == 0)
        return fi_failf(fault, FI_FILE_UNREADABLE,
                        "sshd's Match blocks are unknown: it reads no " SSHD_CONFIGURATION);
    for (size_t i = 0; i < pending.count; i++) {
        struct fi_file file = {0};
        char *const path = pending.items[i].path;

        ok = ok &&
             (path != NULL ? stack_read_file(&file, path, fault) : fi_fail(fault, FI_NO_MEMORY));
        const bool chosen = settings->agent_socket_chosen;
        pending.early = pending.items[i].early;
        scan_file(settings, &pending, fi_file_span(&file), pending.items[i].in_match);
        if (path != NULL && strcmp(path, SSHD_AGENT_DROP_IN) == 0)
            settings->agent_socket_chosen = chosen;
        fi_file_free(&file);
        free(path);
    }
    if (settings->sk_keys_alone)
        fi_append(settings->key_files, sizeof settings->key_files, " " SSHD_USUAL_KEY_FILES);
    settings->sk_keys_alone &= !pending.sk_overridden;
    return ok &&
           (!pending.incomplete ||
            fi_failf(fault, FI_FILE_UNREADABLE, "cannot list a directory that sshd includes")) &&
           (pending.count < INCLUDES_MAX ||
            fi_failf(fault, FI_BAD_INPUT, "sshd reads %d files or more; merge some", INCLUDES_MAX));
}

bool sshd_report(struct fi_file *report, const struct sshd_settings *settings,
                 const char *connection, struct fi_fault *fault)
{
    const char *command[OPTIONS_MAX + 5] = {"sshd", "-T", "-C", connection};
    size_t count = connection != NULL ? 4 : 2;
    struct options options;

    read_options(&options, settings);
    for (size_t i = 0; i < options.count; i++)
        command[count++] = options.text[i];
    command[count] = NULL;
    if (program_run(command, report, fault))
        return true;
    /* Debian's service makes the directory when it starts; until then even a test fails. */
    if (strstr(fi_file_span(report).text, "directory: " PRIVILEGE_DIRECTORY) == NULL ||
        mkdir(PRIVILEGE_DIRECTORY, 0755) != 0)
        return false;
    fi_file_free(report);
    return program_run(command, report, fault);
}

/* The server that PidFile names, with its command line; 0 if none is running. */
static pid_t find_server(const struct sshd_settings *settings, char *command_line, size_t size)
{
    struct fi_file file = {0};
    struct fi_process process;
    struct fi_fault ignored;
    char text[1024] = "";
    uint64_t pid = 0;

    const bool named = stack_read_file(&file, settings->pid_file, &ignored) &&
                       fi_span_number(fi_span_trim(fi_file_span(&file)), INT_MAX, &pid) && pid > 0;
    fi_file_free(&file);
    if (!named || !fi_process_read(&process, (pid_t)pid) || strcmp(process.name, "sshd") != 0)
        return 0;
    /* A stale number may by now be anybody's process, or a session that HUP would end. */
    fi_process_file((pid_t)pid, "status", text, sizeof text - 1);
    if (strstr(text, "\nUid:\t0\t0\t") == NULL)
        return 0;
    struct fi_span rest = fi_process_file((pid_t)pid, "cmdline", text, sizeof text);
    struct fi_span argument;
    fi_span_skip_caseless(&rest, "sshd: ");
    while (rest.length > 0) {
        fi_span_split(&rest, '\0', &argument);
        fi_append(command_line, size, "%.*s ", (int)argument.length, argument.text);
    }
    char *const state = strstr(command_line, " [listener]");
    if (state != NULL)
        *state = '\0';
    return command_line[0] == '/' ? (pid_t)pid : 0;
}

static bool ask(struct sshd_settings *settings, struct fi_fault *fault)
{
    struct fi_file report = {0};
    const bool ok = sshd_report(&report, settings, NULL, fault) &&
                    read_report(settings, fi_file_span(&report), fault);

    fi_file_free(&report);
    return ok;
}

bool sshd_settings_read(struct sshd_settings *settings, struct fi_fault *fault)
{
    struct sshd_settings running = {.pam_service = "sshd"};
    struct options options;

    *settings = running;
    if (!ask(settings, fault))
        return false;
    const pid_t server = find_server(settings, running.command_line, sizeof running.command_line);
    read_options(&options, &running);
    if (server != 0 && options.count > 0) {
        *settings = running;
        if (!ask(settings, fault))
            return false;
    }
    return find_exceptions(settings, fault);
}

struct sshd_methods sshd_methods_of(const struct sshd_settings *settings)
{
    const bool any = settings->methods[0] == '\0' || strcmp(settings->methods, "any") == 0;
    struct fi_span rest =
        fi_span_of(any ? "publickey password " SSHD_INTERACTIVE : settings->methods);
    struct sshd_methods methods = {.demands_facein = true, .facein_alone = true};
    struct fi_span list, method;

    while (fi_span_word(&rest, &list)) {
        bool has_facein = false;
        bool has_key_file = false;

        if (settings->sk_keys_alone && fi_span_is_caseless(list, "publickey")) {
            methods.sk_key_admits = true;
            continue;
        }
        for (bool more = true; more;) {
            more = fi_span_split(&list, ',', &method);
            methods.has_chain |= more;
            const bool is_facein = fi_span_is_caseless(method, SSHD_INTERACTIVE) ||
                                   fi_span_is_caseless(method, SSHD_INTERACTIVE ":pam");
            has_facein |= is_facein;
            has_key_file |= fi_span_is_caseless(method, "publickey");
            methods.facein_alone &= is_facein;
            methods.offers_password |= fi_span_is_caseless(method, "password");
        }
        methods.offers_facein |= has_facein;
        methods.demands_facein &= has_facein;
        methods.key_file_admits |= settings->public_key && has_key_file && !has_facein;
    }
    return methods;
}

bool sshd_demands_facein(const struct sshd_settings *settings)
{
    return sshd_methods_of(settings).demands_facein;
}

bool sshd_forwards_agents(const struct sshd_settings *settings)
{
    return settings->agent_forwarding && !settings->forwarding_disabled;
}

bool sshd_reload(const struct sshd_settings *settings)
{
    char command_line[sizeof settings->command_line] = "";
    const pid_t server = find_server(settings, command_line, sizeof command_line);

    return server != 0 && kill(server, SIGHUP) == 0;
}
