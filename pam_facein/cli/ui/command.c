#include "pam_facein/cli/ui/command.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/escape.h"

#define ARGUMENTS_MAX 16
#define FIRST_OPTION 256 /* getopt_long returns this plus the flag's row */
#define NAME_SIZE 32
#define COLUMNS 80
#define FORM_COLUMNS 20

static void complain(const char *format, va_list arguments) FI_PRINTF(1, 0);
static void complain(const char *format, va_list arguments)
{
    fflush(stdout);
    fputs("facein: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
}

void cli_warn(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
}

void cli_misuse(const struct cli_call *call, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    fprintf(stderr, "See 'facein %s --help'.\n", call->command->name);
    exit(CLI_MISUSED);
}

static bool is_flag(const struct cli_argument *argument)
{
    return argument->form[0] == '-';
}

static _Noreturn void print_help(const struct cli_command *command,
                                 const struct cli_argument *arguments)
{
    const int indent = printf("usage: facein %s", command->name);
    int column = indent;

    for (const struct cli_argument *each = arguments; each->form != NULL; each++) {
        if (column + (int)(strlen(" []") + strlen(each->form)) > COLUMNS)
            column = printf("\n%*s", indent, "") - 1;
        column += printf(is_flag(each) ? " [%s]" : " %s", each->form);
    }
    printf("\n%s.\n%s", command->summary, arguments->form != NULL ? "\n" : "");
    for (const struct cli_argument *each = arguments; each->form != NULL; each++) {
        if (strlen(each->form) > FORM_COLUMNS)
            printf("  %s\n  %*s  %s\n", each->form, FORM_COLUMNS, "", each->help);
        else
            printf("  %-*s  %s\n", FORM_COLUMNS, each->form, each->help);
    }
    printf("\nSee 'man facein-%s'.\n", command->name);
    exit(cli_flush(CLI_OK));
}

static _Noreturn void refuse_flag(const struct cli_call *call, const struct option *known)
{
    char letter[] = {'-', (char)optopt, '\0'};
    const char *const typed = optopt > 0 && optopt < FIRST_OPTION ? letter : call->argv[optind - 1];
    struct fi_span rest = fi_span_of(typed);
    struct fi_nearest nearest = {0};

    fi_span_skip_caseless(&rest, "--");
    fi_span_split(&rest, '=', &nearest.typed);
    for (; known->name != NULL; known++) {
        if (known->val == optopt && optopt >= FIRST_OPTION)
            cli_misuse(call, "--%s takes no value", known->name);
        fi_nearest_offer(&nearest, known->name);
    }
    cli_misuse(call, "unknown option %s%s", fi_shown(typed).text,
               fi_nearest_advice(&nearest, "--", "", "").text);
}

static void read_flags(const struct cli_call *call, const struct cli_argument *arguments)
{
    char names[ARGUMENTS_MAX][NAME_SIZE] = {""};
    struct option known[ARGUMENTS_MAX + 2] = {{"help", no_argument, NULL, 'h'}};
    struct option *next = &known[1];
    int found;

    for (int row = 0; row < ARGUMENTS_MAX && arguments[row].form != NULL; row++) {
        if (!is_flag(&arguments[row]))
            continue;
        const char *const name = arguments[row].form + strlen("--");
        fi_append(names[row], NAME_SIZE, "%.*s", (int)strcspn(name, " "), name);
        *next++ = (struct option){names[row],
                                  arguments[row].value != NULL ? required_argument : no_argument,
                                  NULL, FIRST_OPTION + row};
    }
    optind = 0;
    while ((found = getopt_long(call->argc, call->argv, ":h", known, NULL)) != -1) {
        if (found == 'h')
            print_help(call->command, arguments);
        if (found == ':')
            cli_misuse(call, "%s needs a value", fi_shown(call->argv[optind - 1]).text);
        if (found < FIRST_OPTION)
            refuse_flag(call, known);
        const struct cli_argument *const given = &arguments[found - FIRST_OPTION];
        if (given->value != NULL)
            *given->value = optarg;
        else
            *given->flag = true;
    }
}

static ptrdiff_t count_required(const struct cli_argument *arguments)
{
    ptrdiff_t count = 0;

    for (; arguments->form != NULL; arguments++)
        count += !is_flag(arguments) && arguments->form[0] != '[' ? 1 : 0;
    return count;
}

char **cli_parse(const struct cli_call *call, const struct cli_argument *arguments)
{
    read_flags(call, arguments);
    char **operand = call->argv + optind;
    char **const end = call->argv + call->argc;

    for (const struct cli_argument *each = arguments; each->form != NULL; each++) {
        if (is_flag(each))
            continue;
        if (each->value == NULL)
            return operand;
        if (end - operand > (each->form[0] == '[' ? count_required(each + 1) : 0))
            *each->value = *operand++;
        else if (each->form[0] != '[')
            cli_misuse(call, "an argument is missing: %s", each->form);
    }
    if (operand < end)
        cli_misuse(call, "unexpected argument \"%s\"", fi_shown(*operand).text);
    return operand;
}

int cli_flush(int status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    perror("facein: cannot write the output");
    return CLI_FAILED;
}

int cli_status(bool ok, const struct fi_fault *fault)
{
    if (!ok)
        cli_warn("%s", fault->message);
    return ok ? CLI_OK : CLI_FAILED;
}

void cli_report_damage(void *context, const char *message)
{
    (void)context;
    cli_warn("%s", message);
}
