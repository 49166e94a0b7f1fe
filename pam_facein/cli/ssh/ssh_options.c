#include "pam_facein/cli/ssh/ssh_options.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/system/helper.h"
#include "common/system/process.h"
#include "pam_facein/cli/ssh/session.h"

#define LETTERS_WITH_VALUE "BDEFIJLOPQRSWbceilmopw"
#define REPORT_MAX ((size_t)1024 * 1024)
#define COMMAND_LINE_MAX 16384

void arguments_add(struct arguments *list, const char *format, ...)
{
    char **const items = reallocarray(list->items, list->count + 2, sizeof *items);
    va_list values;

    if (items == NULL) {
        list->failed = true;
        return;
    }
    list->items = items;
    va_start(values, format);
    if (vasprintf(&items[list->count], format, values) >= 0)
        list->count++;
    else
        list->failed = true;
    va_end(values);
    items[list->count] = NULL;
}

void arguments_extend(struct arguments *list, const struct arguments *more)
{
    for (size_t i = 0; i < more->count; i++)
        arguments_add(list, "%s", more->items[i]);
    list->failed = list->failed || more->failed;
}

void arguments_free(struct arguments *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct arguments){0};
}

static bool is_off(struct fi_span value)
{
    return fi_span_is_caseless(value, "no") || fi_span_is_caseless(value, "false") ||
           fi_span_is_caseless(value, "none");
}

static void note_option(struct ssh_command *command, const char *option)
{
    const struct fi_span whole = fi_span_trim(fi_span_of(option));
    const struct fi_span name = {whole.text, strcspn(whole.text, "= \t")};
    const char *const after = name.text + name.length;
    const struct fi_span value = fi_span_trim(fi_span_of(after + strspn(after, "= \t")));

    if (fi_span_is_caseless(name, "ControlMaster") || fi_span_is_caseless(name, "ControlPath"))
        command->wants_sharing = command->wants_sharing || !is_off(value);
    if (fi_span_is_caseless(name, "ForwardAgent"))
        command->refuses_agent = command->refuses_agent || is_off(value);
}

static void note_letter(struct ssh_command *command, char letter, const char *value)
{
    if (letter == 'F') {
        command->has_config = true;
        command->config[0] = '\0';
        command->rest.failed |= !fi_append(command->config, sizeof command->config, "%s", value);
        return;
    }
    arguments_add(&command->rest, "-%c", letter);
    if (value != NULL)
        arguments_add(&command->rest, "%s", value);
    if (letter == 'o')
        note_option(command, value);
    if (letter == 'M' || letter == 'O' || (letter == 'S' && !is_off(fi_span_of(value))))
        command->wants_sharing = true;
    if (letter == 'a')
        command->refuses_agent = true;
    if (strchr("GQV-", letter) != NULL)
        command->only_asks = true;
}

/* Reads one word of option letters, and returns the last argument that it used. */
static char *const *note_letters(struct ssh_command *command, char *const *at)
{
    for (const char *letter = *at + 1; *letter != '\0'; letter++) {
        /* ssh refuses this letter, which passed on alone would end the options instead. */
        command->only_asks = command->only_asks || *letter == '-';
        if (strchr(LETTERS_WITH_VALUE, *letter) == NULL) {
            note_letter(command, *letter, NULL);
        } else if (letter[1] != '\0') {
            note_letter(command, *letter, letter + 1);
            break;
        } else if (at[1] != NULL) {
            note_letter(command, *letter, *++at);
        } else {
            command->only_asks = true; /* ssh will say what is missing */
        }
    }
    return at;
}

/* As in ssh, options may follow the destination, and end at the command or at "--". */
void ssh_command_parse(struct ssh_command *command, char *const *arguments)
{
    char *const *at = arguments;

    *command = (struct ssh_command){0};
    for (; *at != NULL && strcmp(*at, "--") != 0; at++) {
        if ((*at)[0] == '-' && (*at)[1] != '\0') {
            at = note_letters(command, at);
        } else if (command->has_destination) {
            break;
        } else {
            command->has_destination = true;
            arguments_add(&command->rest, "%s", *at);
        }
    }
    char *const *operand = *at != NULL && strcmp(*at, "--") == 0 ? at + 1 : at;
    command->has_command = *operand != NULL && (command->has_destination || operand[1] != NULL);
    command->has_destination = command->has_destination || (at[0] != NULL && at[1] != NULL);
    command->options_end = command->rest.count;
    for (; *at != NULL; at++)
        arguments_add(&command->rest, "%s", *at);
}

static bool read_report(struct ssh_settings *settings, struct fi_span report)
{
    const struct {
        const char *name;
        char *value;
    } wanted[] = {
        {"knownhostscommand", settings->known_hosts_command},
        {"forwardagent", settings->forward_agent},
        {"identityagent", settings->identity_agent},
        {"controlmaster", settings->control_master},
        {"controlpath", settings->control_path},
        {"controlpersist", settings->control_persist},
        {"sessiontype", settings->session_type},
        {"forkafterauthentication", settings->fork_after_authentication},
        {"preferredauthentications", settings->preferred_methods},
    };
    struct fi_lines lines = fi_lines_over(report);
    struct fi_span line, name;
    bool ok = true;

    memset(settings, 0, sizeof *settings);
    while (fi_lines_next(&lines, &line)) {
        fi_span_split(&line, ' ', &name);
        for (size_t i = 0; i < FI_COUNT(wanted); i++) {
            if (fi_span_is_caseless(name, wanted[i].name))
                ok = fi_span_copy(line, wanted[i].value, SSH_VALUE_SIZE) && ok;
        }
    }
    return ok;
}

static bool capture(struct fi_reply *report, const struct arguments *list, struct fi_fault *fault)
{
    const struct fi_helper ssh = {
        .launch = {.exec = execvpe,
                   .arguments = (const char *const *)list->items,
                   .environment = environ,
                   .streams = FI_ERRORS_SHOWN,
                   .attached = true},
        .limit = REPORT_MAX,
    };

    if (list->failed)
        return fi_fail(fault, FI_SYSTEM_ERROR);
    if (fi_helper_run(&ssh, report, fault))
        return true;
    if (fi_reply_not_run(report))
        return fi_failf(fault, FI_SYSTEM_ERROR, "cannot run ssh; install OpenSSH 8.9 or later");
    if (report->ending.kind == FI_NOT_KNOWN)
        return fi_fail_at(fault, "ssh -G");
    return fi_failf(fault, FI_BAD_INPUT, "ssh refused its arguments or its configuration");
}

/* ssh reports these whether they are set or not. Without them, the user's set-up is unknown. */
static bool is_a_report(const struct ssh_settings *settings, struct fi_fault *fault)
{
    return (settings->forward_agent[0] != '\0' && settings->control_master[0] != '\0') ||
           fi_failf(fault, FI_BAD_INPUT,
                    "'ssh -G' did not report its settings; put OpenSSH 8.9 or later first in PATH");
}

bool ssh_settings_query(struct ssh_settings *settings, const struct ssh_command *command,
                        struct fi_fault *fault)
{
    struct arguments list = {0};
    struct fi_reply report = {0};

    arguments_add(&list, "ssh");
    arguments_add(&list, "-GT"); /* -T, or ssh remarks on a terminal that it will not use */
    arguments_add(&list, "-F%s", session_path(SESSION_USER_CONFIG).text);
    for (size_t i = 0; i < command->rest.count; i++) {
        arguments_add(&list, "%s", command->rest.items[i]);
        if (i + 1 == command->options_end)
            arguments_add(&list, "-T"); /* once more, since a later -t would win */
    }
    list.failed = list.failed || command->rest.failed;
    const bool ok = capture(&report, &list, fault) &&
                    (read_report(settings, fi_file_span(&report.output)) ||
                     fi_failf(fault, FI_BAD_INPUT, "an ssh setting is longer than %d bytes",
                              SSH_VALUE_SIZE - 1)) &&
                    is_a_report(settings, fault);
    fi_reply_free(&report);
    arguments_free(&list);
    return ok;
}

bool ssh_settings_of(struct ssh_settings *settings, pid_t ssh, struct fi_fault *fault)
{
    static char buffer[COMMAND_LINE_MAX];
    struct fi_span line = fi_process_file(ssh, "cmdline", buffer, sizeof buffer);
    struct arguments words = {0};
    struct ssh_command command = {0};
    struct fi_span word;

    fi_span_split(&line, '\0', &word);
    while (fi_span_split(&line, '\0', &word))
        arguments_add(&words, "%.*s", (int)word.length, word.text);
    bool ok = (words.count > 0 && !words.failed) ||
              fi_failf(fault, FI_SYSTEM_ERROR, "cannot read ssh's arguments; is /proc mounted?");
    if (ok && words.items != NULL)
        ssh_command_parse(&command, words.items);
    ok = ok && ssh_settings_query(settings, &command, fault);
    arguments_free(&command.rest);
    arguments_free(&words);
    return ok;
}
