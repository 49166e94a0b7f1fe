/* facein run: becomes the command, with the entries' variables. */
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/sealed/own_file.h"
#include "pam_facein/cli/sealed/shelf.h"

#define ENTRIES_MAX 32
#define ENV_FILE ".env"
#define ENV_FILE_MAX ((size_t)256 * 1024)
#define DEFAULT_PATH "/bin:/usr/bin"
#define COMMAND_SIZE 2048

/* As env(1) and the shells have it. */
enum {
    CANNOT_RUN = 126,
    NOT_FOUND = 127,
};

struct launch {
    char names[ENTRIES_MAX][SECRET_NAME_MAX + 1];
    size_t count;
    char **command;
    char program[PATH_MAX];
};

static bool add_name(struct launch *launch, struct fi_span given, struct fi_fault *fault)
{
    char name[SECRET_NAME_MAX + 2] = "";

    fi_append(name, sizeof name, "%.*s", (int)given.length, given.text);
    if (!secret_check_name(name, fault))
        return false;
    for (size_t i = 0; i < launch->count; i++) {
        if (strcmp(launch->names[i], name) == 0)
            return true;
    }
    if (launch->count == ENTRIES_MAX)
        return fi_failf(fault, FI_BAD_INPUT, "a command can have %d entries; join some",
                        ENTRIES_MAX);
    return fi_append(launch->names[launch->count++], SECRET_NAME_MAX + 1, "%s", name);
}

/* Unlike other commands' flags, ours repeats and ends at the first operand. */
static void read_arguments(struct launch *launch, const struct cli_call *call)
{
    static const struct option known[] = {{"secret", required_argument, NULL, 's'}, {0}};
    const char *unused = NULL;
    const struct cli_argument arguments[] = {
        {"--secret ENTRY", "or -s; one to add (default: as ./.env says)", .value = &unused},
        {"COMMAND...", "the program and its arguments", .value = NULL},
        {0},
    };
    struct fi_fault fault;
    int found, word;

    optind = 0;
    for (word = 1; (found = getopt_long(call->argc, call->argv, "+:s:", known, NULL)) != -1;
         word = optind) {
        if (found == ':')
            cli_misuse(call, "%s needs an entry's name", fi_shown(call->argv[word]).text);
        if (found != 's') {
            cli_parse(&(struct cli_call){call->command, 2,
                                         (char *[]){call->argv[0], call->argv[word], NULL}},
                      arguments);
            cli_misuse(call, "unknown option");
        }
        if (!add_name(launch, fi_span_of(optarg), &fault))
            cli_misuse(call, "%s", fault.message);
    }
    launch->command = call->argv + optind;
    if (optind >= call->argc)
        cli_misuse(call, "name the command to run, as in 'facein run -s NAME -- COMMAND'");
}

static bool read_env_file(struct launch *launch, struct fi_fault *fault)
{
    struct fi_file file;
    bool ok = own_file_read(&file, ENV_FILE, ENV_FILE_MAX, fault);
    struct fi_span rest = fi_file_span(&file);
    struct fi_span line, name;

    for (size_t number = 1; ok && rest.length > 0; number++) {
        fi_span_split(&rest, '\n', &line);
        for (struct fi_span part; ok && line.length > 0;) {
            fi_span_split(&line, '\r', &part);
            ok = !secret_marked_name(part, &name) || add_name(launch, name, fault) ||
                 fi_fail_at(fault, ENV_FILE ":%zu", number);
        }
    }
    if (ok && launch->count == 0)
        ok = fi_failf(fault, FI_BAD_INPUT, "%s; name an entry with -s NAME",
                      file.text == NULL ? "there is no " ENV_FILE " here"
                                        : ENV_FILE " has no line \"" SECRET_MARK "NAME\"");
    fi_file_free(&file);
    return ok;
}

static bool is_program(const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return false;
    errno = EACCES;
    return S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

/* Before the key is used, so that a slip costs no touch and no entry's PATH changes the program. */
static bool find_program(struct launch *launch)
{
    const char *const name = launch->command[0];
    const char *const path = getenv("PATH");
    struct fi_span rest = fi_span_of(path != NULL ? path : DEFAULT_PATH);
    struct fi_span directory;

    if (strchr(name, '/') != NULL)
        return is_program(name) && fi_append(launch->program, PATH_MAX, "%s", name);
    for (bool more = true; more;) {
        more = fi_span_split(&rest, ':', &directory);
        launch->program[0] = '\0';
        if (fi_append(launch->program, PATH_MAX, "%.*s%s/%s", (int)directory.length, directory.text,
                      directory.length == 0 ? "." : "", name) &&
            is_program(launch->program))
            return true;
    }
    errno = ENOENT;
    return false;
}

static int cannot_run(const struct launch *launch)
{
    const int error = errno;

    cli_warn("cannot run \"%s\": %s", fi_shown(launch->command[0]).text, strerror(error));
    return error == ENOENT ? NOT_FOUND : CANNOT_RUN;
}

static bool export_variable(void *context, const char *key, const char *value,
                            struct fi_fault *fault)
{
    (void)context;
    return setenv(key, value, 1) == 0 || fi_fail(fault, FI_NO_MEMORY);
}

static void describe(char command[static COMMAND_SIZE], char *const *words)
{
    command[0] = '\0';
    for (char *const *word = words; *word != NULL; word++) {
        const char *const quote = **word == '\0' || strchr(*word, ' ') != NULL ? "'" : "";
        fi_append(command, COMMAND_SIZE, "%s%s%s%s", word == words ? "" : " ", quote, *word, quote);
    }
}

/* Nothing is exported until all are open: an askpass program would inherit it. */
static bool add_variables(const struct launch *launch, struct fi_fault *fault)
{
    struct secret *const secrets = calloc(launch->count, sizeof *secrets);
    struct store *const store = store_open(fault);
    char command[COMMAND_SIZE];
    /* Arguments can hold tokens of their own, so the log gets none. */
    const struct asker asker = {command, launch->program};
    bool ok = store != NULL && (secrets != NULL || fi_fail(fault, FI_NO_MEMORY));

    describe(command, launch->command);
    for (size_t i = 0; ok && i < launch->count; i++)
        ok = shelf_require(store, launch->names[i], fault);
    for (size_t i = 0; ok && i < launch->count; i++)
        ok = store_release(store, launch->names[i], &asker, &secrets[i], fault);
    store_close(store);
    for (size_t i = 0; secrets != NULL && i < launch->count; i++) {
        ok = ok && secret_each_variable(&secrets[i], export_variable, NULL, fault);
        secret_wipe(&secrets[i]);
    }
    free(secrets);
    return ok;
}

int run_with_secrets(const struct cli_call *call)
{
    struct launch launch = {0};
    struct fi_fault fault;

    read_arguments(&launch, call);
    if (launch.count == 0 && !read_env_file(&launch, &fault))
        return cli_status(false, &fault);
    if (!find_program(&launch))
        return cannot_run(&launch);
    if (!add_variables(&launch, &fault))
        return cli_status(false, &fault);
    execvp(launch.program, launch.command);
    return cannot_run(&launch);
}
