#include "pam_facein/cli/window/subject.h"

#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "common/base/encoding.h"
#include "common/base/escape.h"
#include "common/channel/window_call.h"
#include "common/formats/command_line.h"
#include "common/system/process.h"

#define QUOTED "> "
#define INDENT "      "
/* A byte takes four at most, and quotes take the rest. */
#define ESCAPED_SIZE (5 * FI_WINDOW_NOTE_SIZE)
#define ASKERS_MAX 8
#define ANCESTORS_MAX 64
#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_~"

struct escaped {
    char text[ESCAPED_SIZE];
};

/* Quotes show where a word ends, whatever it holds that looks like a blank. */
static void append_word(struct escaped *line, const char *word)
{
    const char *const quote = word[0] != '\0' && word[strspn(word, PLAIN)] == '\0' ? "" : "\"";

    fi_append(line->text, sizeof line->text, "%s%s", line->text[0] != '\0' ? " " : "", quote);
    const size_t length = strlen(line->text);
    fi_escape(line->text + length, sizeof line->text - length, fi_span_of(word), "");
    fi_append(line->text, sizeof line->text, "%s", quote);
}

/* A caller may have escaped its line already. */
static struct escaped take_line(struct fi_span *note)
{
    struct escaped line;
    struct fi_span raw;

    fi_span_split(note, '\n', &raw);
    if (!fi_printable(raw) || !fi_span_copy(raw, line.text, sizeof line.text))
        fi_escape(line.text, sizeof line.text, raw, "");
    return line;
}

/* It holds text from outside, which may be too long, or be an option to an askpass. */
static void set_heading(struct pages *pages, const char *text)
{
    pages_add(pages, "", QUOTED, text);
    const size_t length = strcspn(pages->lines, "\n");
    const bool fits =
        text[0] != '-' && pages->lines[length + 1] == '\0' &&
        fi_span_copy((struct fi_span){pages->lines, length}, pages->heading, sizeof pages->heading);

    pages->lines[0] = '\0';
    if (fits)
        return;
    fi_append(pages->heading, sizeof pages->heading, "Approve this?");
    pages_add(pages, QUOTED, QUOTED, text);
}

static void add_word(struct pages *pages, const char *label, const char *word)
{
    struct escaped line = {""};

    append_word(&line, word);
    pages_add(pages, label, INDENT, line.text);
}

/* The proof names a host and a user. Ours go without saying, and no other does. */
static void add_strangers(struct pages *pages, const struct fi_challenge *challenge)
{
    const struct passwd *const own = getpwuid(getuid());
    const bool user_is_shown =
        challenge->command.program[0] == '\0' || strcmp(challenge->command.program, "su") == 0;
    char host[sizeof challenge->host];

    if (gethostname(host, sizeof host) != 0 || strcmp(host, challenge->host) != 0)
        add_word(pages, "On another machine: ", challenge->host);
    if (!user_is_shown && (own == NULL || strcmp(own->pw_name, challenge->user) != 0))
        add_word(pages, "For another user: ", challenge->user);
}

static void describe_command(struct pages *pages, const struct subject *subject)
{
    const struct fi_challenge *const challenge = &subject->request->challenge;
    const struct fi_command *const command = &challenge->command;
    struct escaped line = {""};

    if (command->program[0] == '\0') {
        set_heading(pages, "Approve this login?");
        add_word(pages, "Service: ", challenge->service);
        add_word(pages, "User: ", challenge->user);
        add_strangers(pages, challenge);
        return;
    }
    /* Where sudo and sudo-rs would read the options differently, the worst case is shown. */
    const struct fi_span target = fi_command_target(command, challenge->user);
    fi_append(line.text, sizeof line.text, "Run this as %s?",
              target.length > 0 ? fi_shown_span(target).text : "root");
    set_heading(pages, line.text);
    line.text[0] = '\0';
    append_word(&line, command->program);
    for (size_t at = 0; at < command->arguments_length; at += strlen(command->arguments + at) + 1)
        append_word(&line, command->arguments + at);
    pages_add(pages, QUOTED, QUOTED, line.text);
    pages_end_quotation(pages);
    add_strangers(pages, challenge);
    if (command->directory[0] != '\0')
        add_word(pages, "In: ", command->directory);
    else
        pages_add(pages, "In: ", INDENT, "a directory that has been removed");
    if (command->input == FI_INPUT_PIPE || command->input == FI_INPUT_FILE)
        pages_add(pages, "Input: ", INDENT,
                  command->input == FI_INPUT_PIPE ? "a pipe, not shown here"
                                                  : "a file, not shown here");
}

/* As at the terminal, the server goes by the name that ssh checked, not by the challenge's. */
static void describe_server(struct pages *pages, const struct subject *subject)
{
    const struct fi_request *const request = subject->request;
    const struct fi_challenge *const challenge = &request->challenge;
    const bool is_login = request->channel == FI_ROUTE_SSH;
    struct fi_span note = fi_span_of(subject->note);
    struct escaped line = {""};

    take_line(&note);
    fi_append(line.text, sizeof line.text, "%s %s?", is_login ? "Log in to" : "Approve this on",
              take_line(&note).text);
    set_heading(pages, line.text);
    if (!is_login) {
        char action[4 * FI_ACTION_MAX + 1];

        fi_escape(action, sizeof action, fi_span_of(challenge->action), "");
        line.text[0] = '\0';
        append_word(&line, challenge->service);
        fi_append(line.text, sizeof line.text, " %s%s", action,
                  challenge->action_shortened ? FI_SHORTENED : "");
        pages_add(pages, QUOTED, QUOTED, line.text);
        pages_end_quotation(pages);
    }
    add_word(pages, "User: ", challenge->user);
    /* A fingerprint is compared best in one piece. */
    pages->overflowed |=
        !(fi_append(pages->lines, sizeof pages->lines, "Host key:\nSHA256:") &&
          fi_base64_append(pages->lines, sizeof pages->lines,
                           (struct fi_bytes){request->binding.fingerprint, FI_BINDING_SIZE},
                           FI_BASE64_UNPADDED) &&
          fi_append(pages->lines, sizeof pages->lines, "\n"));
}

bool subject_entry(char name[static SECRET_NAME_MAX + 1], const char *note)
{
    struct fi_span rest = fi_span_of(note);
    struct fi_fault ignored;

    take_line(&rest);
    return fi_span_copy(fi_span_of(take_line(&rest).text), name, SECRET_NAME_MAX + 1) &&
           secret_check_name(name, &ignored);
}

/* The question and the last line are ours, so that no wording can pass this off as a login. */
static bool describe_secret(struct pages *pages, const struct subject *subject)
{
    struct fi_span note = fi_span_of(subject->note);
    const struct escaped directory = take_line(&note);
    char name[SECRET_NAME_MAX + 1];
    char question[sizeof name + 32] = "";

    if (!subject_entry(name, subject->note))
        return false;
    take_line(&note);
    fi_append(question, sizeof question, "Give %s to this command?", name);
    set_heading(pages, question);
    while (note.length > 0)
        pages_add(pages, QUOTED, QUOTED, take_line(&note).text);
    pages_end_quotation(pages);
    pages_add(pages, "In: ", INDENT, directory.text);
    pages_add(pages, "Opens: ", INDENT, name);
    return true;
}

static bool describe(struct pages *pages, const struct subject *subject)
{
    const struct fi_request *const request = subject->request;
    const bool proves = request->operation == FI_OPERATION_PROVE &&
                        request->challenge.purpose == FI_PURPOSE_LOGIN &&
                        request->challenge.route == request->channel;

    if (proves && request->channel == FI_ROUTE_WINDOW)
        describe_command(pages, subject);
    else if (proves && fi_route_is_bound(request->channel))
        describe_server(pages, subject);
    else
        return request->operation == FI_OPERATION_SECRET && describe_secret(pages, subject);
    return true;
}

/* Nearest first. A program chooses its own name, so this is a hint. */
static void add_askers(struct pages *pages, pid_t caller)
{
    struct escaped line = {""};
    struct fi_process process;
    struct fi_process last = {.name = ""};
    size_t count = 0;
    bool known = fi_process_read(&process, caller);

    for (int depth = 0; known && process.parent > 1 && depth < ANCESTORS_MAX; depth++) {
        known = fi_process_read(&process, process.parent) && strcmp(process.name, "systemd") != 0;
        if (!known || strcmp(process.name, last.name) == 0)
            continue;
        if (count > 0)
            fi_append(line.text, sizeof line.text, ", from");
        if (count++ == ASKERS_MAX) {
            fi_append(line.text, sizeof line.text, " others");
            break;
        }
        append_word(&line, process.name);
        last = process;
    }
    pages_add(pages, "Asked by: ", INDENT,
              count > 0 ? line.text : "a program that has detached itself");
}

static void add_waiting(struct pages *pages, size_t waiting)
{
    char text[80] = "";

    if (waiting == 0)
        return;
    fi_append(text, sizeof text, "%zu more, refused too if you refuse this", waiting);
    pages_add(pages, "Waiting: ", INDENT, text);
}

bool subject_describe(struct pages *pages, const struct subject *subject, struct fi_fault *fault)
{
    memset(pages, 0, sizeof *pages);
    if (!describe(pages, subject))
        return fi_fail(fault, FI_NO_WINDOW);
    add_askers(pages, subject->caller);
    add_waiting(pages, subject->waiting);
    pages_end(pages);
    return !pages->overflowed || fi_fail(fault, FI_TOO_LONG);
}
