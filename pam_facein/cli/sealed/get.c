/* facein secret get. */
#include <sodium.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/system/atomic_file.h"
#include "common/system/process.h"
#include "pam_facein/cli/sealed/subcommands.h"

/* Past stdio, which would keep a copy. */
static bool print(struct fi_span text, bool end_line, struct fi_fault *fault)
{
    return (fi_write_all(STDOUT_FILENO, text) &&
            fi_write_all(STDOUT_FILENO, fi_span_of(end_line ? "\n" : ""))) ||
           fi_fail_errno(fault, FI_FILE_UNWRITABLE, "cannot write the output");
}

static bool print_variable(const struct secret *secret, const char *key, struct fi_fault *fault)
{
    char value[SECRET_TEXT_MAX + 1];
    const bool ok = secret_value(secret, key, value, sizeof value)
                        ? print(fi_span_of(value), true, fault)
                        : fi_failf(fault, FI_BAD_INPUT,
                                   "%s is not KEY=value lines that set %s; get it whole to see",
                                   secret->name, fi_shown(key).text);

    sodium_memzero(value, sizeof value);
    return ok;
}

static bool print_whole(const struct secret *secret, struct fi_fault *fault)
{
    const bool unfinished = secret->length > 0 && secret->text[secret->length - 1] != '\n';

    return print((struct fi_span){secret->text, secret->length},
                 unfinished && isatty(STDOUT_FILENO), fault);
}

int run_secret_get(const struct cli_call *call)
{
    const char *name = NULL;
    const char *key = NULL;
    const struct cli_argument arguments[] = {
        {"ENTRY", "its name", .value = &name},
        {"[VARIABLE]", "print only this variable's value", .value = &key},
        {0},
    };
    char command[96] = "facein secret get";
    struct fi_process parent;
    struct secret secret;
    struct fi_fault fault;

    cli_parse(call, arguments);
    if (fi_process_read(&parent, getppid()))
        fi_append(command, sizeof command, ", from %s", parent.name);
    struct store *const store = store_open(&fault);
    bool ok = store != NULL &&
              store_release(store, name, &(struct asker){command, NULL}, &secret, &fault);
    store_close(store);
    ok = ok && (key != NULL ? print_variable(&secret, key, &fault) : print_whole(&secret, &fault));
    secret_wipe(&secret);
    return cli_status(ok, &fault);
}
