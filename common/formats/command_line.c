/* getopt would do, but its state belongs to the program that has loaded the module. */
#include "common/formats/command_line.h"

#include <string.h>

#define LETTERS_WITH_VALUE "CDRTUacghprtu"
#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

static bool has_any(struct fi_span word, const char *letters)
{
    for (; *letters != '\0'; letters++) {
        if (memchr(word.text, *letters, word.length) != NULL)
            return true;
    }
    return false;
}

/* A long option may be shortened; sudo itself refuses one that is then ambiguous. */
static char letter_of(struct fi_span name)
{
    static const struct {
        const char *name;
        char letter;
    } options[] = {
        {"login", 'i'},
        {"askpass", 'A'},
        {"non-interactive", 'n'},
        {"stdin", 'S'},
        {"auth-type", 'a'},
        {"close-from", 'C'},
        {"chdir", 'D'},
        {"login-class", 'c'},
        {"group", 'g'},
        {"host", 'h'},
        {"prompt", 'p'},
        {"chroot", 'R'},
        {"role", 'r'},
        {"command-timeout", 'T'},
        {"type", 't'},
        {"other-user", 'U'},
        {"user", 'u'},
    };

    for (size_t i = 0; i < FI_COUNT(options); i++) {
        if (strncmp(options[i].name, name.text, name.length) == 0)
            return options[i].letter;
    }
    return '?';
}

/* Returns whether the option has a value: the attached one, or else the next argument. */
static bool note(struct fi_sudo_options *options, char letter, const struct fi_span *attached,
                 struct fi_span *arguments)
{
    struct fi_span value;

    options->standard_input |= letter == 'S';
    options->prompt |= letter == 'p';
    options->askpass |= letter == 'A';
    options->never_asks |= letter == 'n';
    options->group |= letter == 'g';
    if (strchr(LETTERS_WITH_VALUE, letter) == NULL)
        return false;
    if (attached != NULL)
        value = *attached;
    else
        fi_span_split(arguments, '\0', &value);
    /* sudo takes even such a value for the end of its options, if a word with '=' follows. */
    options->doubtful |= fi_span_is_exactly(value, "--");
    if (letter == 'u')
        options->user = value;
    return true;
}

static void note_word(struct fi_sudo_options *options, struct fi_span word,
                      struct fi_span *arguments)
{
    struct fi_span name;

    if (fi_span_skip_caseless(&word, "-")) {
        const bool has_value = fi_span_split(&word, '=', &name);
        note(options, letter_of(name), has_value ? &word : NULL, arguments);
        return;
    }
    while (word.length > 0) {
        const char letter = fi_span_take(&word, 1).text[0];

        if (note(options, letter, word.length > 0 ? &word : NULL, arguments))
            return;
    }
}

static bool sets_variable(struct fi_span word)
{
    return has_any(word, "=") && word.text[0] != '/' && word.text[0] != '=';
}

/* Of other words with '=', sudo and sudo-rs disagree which set a variable and which are commands.
 */
static bool surely_sets_variable(struct fi_span word)
{
    struct fi_span name;
    bool plain = fi_span_split(&word, '=', &name) && name.length > 0;

    for (size_t i = 0; i < name.length; i++)
        plain = plain && strchr(NAME_LETTERS, name.text[i]) != NULL;
    return plain;
}

/* sudo's options go on after NAME=value. doas has a subset of them, and no such words. */
static struct fi_sudo_options options_in(struct fi_span arguments, bool takes_variables)
{
    struct fi_sudo_options options = {.user = fi_span_of("")};

    while (arguments.length > 0 && !options.complete) {
        struct fi_span word;

        fi_span_split(&arguments, '\0', &word);
        if (word.length > 1 && !fi_span_is_exactly(word, "--") &&
            fi_span_skip_caseless(&word, "-")) {
            note_word(&options, word, &arguments);
            continue;
        }
        options.complete = !takes_variables || !sets_variable(word);
        options.doubtful |= takes_variables && has_any(word, "=") && word.text[0] != '/' &&
                            !surely_sets_variable(word);
    }
    return options;
}

struct fi_sudo_options fi_sudo_options_in(struct fi_span arguments)
{
    return options_in(arguments, true);
}

struct fi_span fi_command_target(const struct fi_command *command, const char *user)
{
    const bool is_doas = strcmp(command->program, "doas") == 0;

    if (!is_doas && strncmp(command->program, "sudo", strlen("sudo")) != 0)
        return fi_span_of(user);
    const struct fi_sudo_options options = options_in(fi_command_arguments(command), !is_doas);
    if (options.doubtful)
        return fi_span_of("");
    return options.user.length > 0 ? options.user : fi_span_of(options.group ? user : "root");
}

static bool append_word(char *line, size_t size, struct fi_span word)
{
    const char *const quote = word.length == 0 || has_any(word, " \t\n'\"\\") ? "'" : "";
    bool fits = fi_append(line, size, "%s%s", line[0] != '\0' ? " " : "", quote);

    for (bool more = true; more && fits;) {
        struct fi_span part;

        more = fi_span_split(&word, '\'', &part);
        fits = fi_append(line, size, "%.*s%s", (int)part.length, part.text, more ? "'\\''" : quote);
    }
    return fits;
}

bool fi_append_arguments(char *line, size_t size, struct fi_span arguments)
{
    bool fits = true;

    while (arguments.length > 0 && fits) {
        struct fi_span word;

        fi_span_split(&arguments, '\0', &word);
        fits = append_word(line, size, word);
    }
    return fits;
}
