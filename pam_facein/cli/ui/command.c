#include "pam_facein/cli/ui/command.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <syslog.h>

#include "common/base/escape.h"
#include "pam_facein/cli/machine/account.h"

#define OPTIONS_MAX 16
#define FIRST_OPTION 256

static void print_usage(FILE *stream, const struct cli_command *command)
{
    fprintf(stream, "usage: facein %s%s%s\n", command->name, command->usage[0] != '\0' ? " " : "",
            command->usage);
}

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
    print_usage(stderr, call->command);
    exit(CLI_MISUSED);
}

static _Noreturn void refuse_option(const struct cli_call *call, const struct option *known)
{
    char letter[] = {'-', (char)optopt, '\0'};
    const char *const typed = optopt > 0 && optopt < FIRST_OPTION ? letter : call->argv[optind - 1];
    struct fi_span rest = fi_span_of(typed);
    struct fi_nearest nearest = {0};

    if (optopt >= FIRST_OPTION)
        cli_misuse(call, "--%s takes no value", known[optopt - FIRST_OPTION].name);
    fi_span_skip_caseless(&rest, "--");
    fi_span_split(&rest, '=', &nearest.typed);
    for (; known->name != NULL; known++)
        fi_nearest_offer(&nearest, known->name);
    cli_misuse(call, "unknown option %s; did you mean --%s?", fi_shown(typed).text, nearest.word);
}

struct cli_operands cli_parse(const struct cli_call *call, const struct cli_option *options,
                              size_t least, size_t most)
{
    struct option known[OPTIONS_MAX + 2] = {{0}};
    int count = 0;
    int found;

    for (; options != NULL && count < OPTIONS_MAX && options[count].name != NULL; count++)
        known[count] = (struct option){
            options[count].name, options[count].value != NULL ? required_argument : no_argument,
            NULL, FIRST_OPTION + count};
    known[count] = (struct option){"help", no_argument, NULL, 'h'};
    optind = 0;
    while ((found = getopt_long(call->argc, call->argv, ":h", known, NULL)) != -1) {
        if (found == 'h') {
            print_usage(stdout, call->command);
            printf("%s. See facein(1).\n", call->command->summary);
            exit(CLI_OK);
        }
        if (found == ':')
            cli_misuse(call, "%s needs a value", fi_shown(call->argv[optind - 1]).text);
        if (found < FIRST_OPTION || options == NULL)
            refuse_option(call, known);
        const struct cli_option *const option = &options[found - FIRST_OPTION];
        if (option->value != NULL)
            *option->value = optarg;
        else
            *option->flag = true;
    }
    const struct cli_operands operands = {call->argv + optind, (size_t)(call->argc - optind)};
    if (operands.count < least)
        cli_misuse(call, "an argument is missing");
    if (operands.count > most)
        cli_misuse(call, "unexpected argument \"%s\"", fi_shown(operands.items[most]).text);
    return operands;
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

void cli_audit(const char *event, const char *const *fields)
{
    char line[4096] = "";
    struct account actor = {.name = ""};
    struct fi_fault ignored;

    fi_append_log_field(line, sizeof line, "event", event);
    for (; fields[0] != NULL; fields += 2)
        fi_append_log_field(line, sizeof line, fields[0], fields[1]);
    fi_append_log_field(line, sizeof line, "by",
                        account_find(&actor, NULL, &ignored) ? actor.name : "");
    openlog("facein", LOG_PID, LOG_AUTHPRIV);
    syslog(LOG_NOTICE, "%s", line);
}
