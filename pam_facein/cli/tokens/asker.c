#include "pam_facein/cli/tokens/asker.h"

#include <unistd.h>

#include "common/system/process.h"
#include "pam_facein/cli/tokens/scan.h"
#include "pam_facein/cli/tokens/telltale.h"

#define OPERANDS_SHOWN 3
#define GO_BETWEENS_MAX 8
#define HIDDEN "..."

enum next_word {
    FREE,
    SHOWN_VALUE,
    HIDDEN_VALUE,
    PERHAPS_A_VALUE,
};

static bool is_one_of(struct fi_span word, const char *words)
{
    struct fi_span rest = fi_span_of(words);
    struct fi_span each;

    while (fi_span_word(&rest, &each)) {
        if (span_equal(each, word))
            return true;
    }
    return false;
}

static enum next_word follows(struct fi_span option)
{
    if (is_one_of(option, "--profile --region -C --context --platform"))
        return SHOWN_VALUE;
    if (is_one_of(option, "-p --password"))
        return HIDDEN_VALUE;
    if (is_one_of(option, "-u --set-upstream -f --force --force-with-lease -q --quiet -v --verbose "
                          "-a --all --tags --rebase --prune --delete --recursive --rm -it -d"))
        return FREE;
    return PERHAPS_A_VALUE;
}

/* A value may begin with dashes too, as a PEM key does. */
static bool is_option(struct fi_span word, enum next_word next)
{
    struct fi_span name = word;

    if (next == HIDDEN_VALUE || !span_begins_with_any(word, "-"))
        return false;
    if (fi_span_skip_caseless(&name, "--"))
        return !span_begins_with_any(name, "-") &&
               span_is_made_of(span_take_until(&name, "="), LOWER_CASE DIGITS "-");
    return next != PERHAPS_A_VALUE || word.length <= 2 || follows(word) == FREE;
}

/* An option's value may be joined to it: -pVALUE, or --name=VALUE. */
static enum next_word add_option(struct command_text *command, struct fi_span word)
{
    struct fi_span rest = word;
    const struct fi_span name = follows(word) == FREE ? fi_span_take(&rest, word.length)
                                : span_begins_caseless(word, "--") ? span_take_until(&rest, "=")
                                                                   : fi_span_take(&rest, 2);

    fi_append(command->text, sizeof command->text, " %.*s%s", SPAN_ARGUMENTS(name),
              rest.length > 0 ? HIDDEN : "");
    return rest.length > 0 ? FREE : follows(name);
}

static bool may_hold_password(struct fi_span word)
{
    return span_begins_with_any(word, "-") || span_holds(word, "=") || telltale_named(word) ||
           (span_skip_past(&word, "://") && span_holds(word, "@"));
}

static bool next_argument(struct fi_span *arguments, struct fi_span *word)
{
    return fi_span_split(arguments, '\0', word) || word->length > 0;
}

/* A script shows as its interpreter, and then as itself. npm puts all its words in the first. */
static struct fi_span take_program(struct fi_span *arguments)
{
    struct fi_span program;

    next_argument(arguments, &program);
    if (!span_begins_with_any(program, "/"))
        program = span_take_until(&program, " ");
    if (span_begins_caseless(span_after_last(program, '/'), "python") && arguments->length > 0 &&
        !span_begins_with_any(*arguments, "-"))
        next_argument(arguments, &program);
    return span_after_last(program, '/');
}

struct command_text asker_describe(struct fi_span arguments)
{
    const struct fi_span program = take_program(&arguments);
    struct command_text command = {""};
    enum next_word next = FREE;
    size_t operands = 0;
    struct fi_span word;

    fi_append(command.text, sizeof command.text, "%.*s", SPAN_ARGUMENTS(program));
    while (operands <= OPERANDS_SHOWN && next_argument(&arguments, &word)) {
        if (is_option(word, next)) {
            next = add_option(&command, word);
            continue;
        }
        operands += next == FREE;
        if (next >= HIDDEN_VALUE || operands > OPERANDS_SHOWN || may_hold_password(word))
            word = fi_span_of(HIDDEN);
        fi_append(command.text, sizeof command.text, " %.*s", SPAN_ARGUMENTS(word));
        /* Behind its service and operation, an option of aws's may take a list of values. */
        if (next != PERHAPS_A_VALUE || operands < 2)
            next = FREE;
    }
    return command;
}

/* Between "git push" and its helper stand a shell and git's own subprograms. */
static bool is_go_between(struct fi_span arguments)
{
    const struct fi_span program = take_program(&arguments);

    if (fi_span_is_exactly(program, "sh"))
        return span_holds(arguments, "credential-facein");
    if (fi_span_is_exactly(program, "git"))
        return span_begins_caseless(arguments, "credential-") ||
               span_begins_caseless(arguments, "remote-");
    return span_begins_caseless(program, "git-remote-");
}

bool asker_release(struct store *store, const char *name, struct secret *secret,
                   struct fi_fault *fault)
{
    char buffer[4096];
    pid_t pid = getppid();
    struct fi_span arguments = fi_process_file(pid, "cmdline", buffer, sizeof buffer);
    struct fi_process process;

    for (int i = 0;
         i < GO_BETWEENS_MAX && is_go_between(arguments) && fi_process_read(&process, pid); i++) {
        pid = process.parent;
        arguments = fi_process_file(pid, "cmdline", buffer, sizeof buffer);
    }
    const struct command_text command = asker_describe(arguments);
    const struct asker asker = {command.text[0] != '\0' ? command.text : "an unknown program",
                                NULL};

    return store_release(store, name, &asker, secret, fault);
}
