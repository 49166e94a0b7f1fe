/* facein secret set. The value is read before the key is opened: a pipeline may use it too. */
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "pam_facein/cli/sealed/subcommands.h"
#include "pam_facein/cli/ui/terminal.h"

/* Linux's terminals silently drop what a line has beyond 4095 bytes. */
#define TYPED_MAX 4000

/* What a paste leaves behind would go to the shell, and so to its history. */
static bool discard_more_input(void)
{
    struct termios before;
    int waiting = 0;

    if (tcgetattr(STDIN_FILENO, &before) != 0)
        return false;
    /* Otherwise a line with no end would not be counted. */
    struct termios bytewise = before;
    bytewise.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    tcsetattr(STDIN_FILENO, TCSANOW, &bytewise);
    ioctl(STDIN_FILENO, FIONREAD, &waiting);
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &before);
    return waiting > 0;
}

static bool read_typed(struct secret *secret, struct fi_fault *fault)
{
    char prompt[SECRET_NAME_MAX + 32] = "";
    char line[TYPED_MAX + 2];

    fi_append(prompt, sizeof prompt, "Value of %s (not shown): ", secret->name);
    bool ok = terminal_read(prompt, false, line, sizeof line, fault);
    if (ok && (discard_more_input() || strlen(line) > TYPED_MAX))
        ok = fi_failf(fault, FI_BAD_INPUT,
                      "the prompt takes one line of up to %d bytes; give more through a pipe",
                      TYPED_MAX);
    ok = ok && secret_add(secret, fi_span_of(line), fault);
    sodium_memzero(line, sizeof line);
    return ok;
}

static bool read_piped(struct secret *secret, struct fi_fault *fault)
{
    struct fi_file input;

    if (!fi_file_read(&input, STDIN_FILENO, "the input", SECRET_TEXT_MAX, fault))
        return false;
    const bool ok = secret_add(secret, fi_file_span(&input), fault);
    sodium_memzero(input.text, input.length);
    fi_file_free(&input);
    return ok;
}

static bool set(struct store *store, struct secret *secret, struct fi_fault *fault)
{
    bool existed;

    if (!(isatty(STDIN_FILENO) ? read_typed : read_piped)(secret, fault))
        return false;
    /* As when the command before the pipe has failed. */
    if (fi_span_trim((struct fi_span){secret->text, secret->length}).length == 0)
        return fi_failf(fault, FI_BAD_INPUT, "the value is empty, so nothing was changed");
    if (!store_prepare(store, false, fault) || !store_has(store, secret->name, &existed, fault) ||
        !store_seal(store, secret, fault))
        return false;
    fprintf(stderr, "%s %s.\n", existed ? "Replaced" : "Sealed", secret->name);
    return true;
}

int run_secret_set(const struct cli_call *call)
{
    const char *name = NULL;
    const struct cli_argument arguments[] = {
        {"ENTRY", "its name; the value is typed unseen, or piped in", .value = &name},
        {0},
    };
    struct secret secret;
    struct fi_fault fault;

    /* The usual complaint would repeat it. */
    if (call->argc > 2 && call->argv[1][0] != '-' && call->argv[2][0] != '-')
        cli_misuse(call, "a value is never an argument, which other programs can see; type it at "
                         "the prompt, or pipe it in");
    cli_parse(call, arguments);
    if (!secret_begin(&secret, name, &fault))
        cli_misuse(call, "%s", fault.message);
    struct store *const store = store_open(&fault);
    const bool ok = store != NULL && set(store, &secret, &fault);
    secret_wipe(&secret);
    store_close(store);
    return cli_status(ok, &fault);
}
