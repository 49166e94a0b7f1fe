#include "pam_facein/cli/import/u2f_setup.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "pam_facein/cli/import/source.h"
#include "pam_facein/cli/stack/stack.h"
#include "pam_facein/cli/ui/command.h"

#define CONFIGURATION_FILE "/etc/security/pam_u2f.conf"
#define SSH_AUTHFILE ".ssh/id_ecdsa_sk"
#define DEFAULT_MAX_DEVICES 24

struct options {
    struct u2f_setup *setup;
    char conf[FI_PATH_SIZE];
    bool pin;
    bool fingerprint;
    bool too_long;
};

/* Case matters, as pam_u2f passes over a word in any other. */
static void apply(struct options *options, struct fi_span value)
{
    struct u2f_setup *const setup = options->setup;
    struct fi_span name;
    uint64_t number = 0;

    fi_span_split(&value, '=', &name);
    name = fi_span_trim(name);
    value = fi_span_trim(value);
    if (fi_span_is_exactly(name, "authfile"))
        options->too_long |= !fi_span_copy(value, setup->authfile, sizeof setup->authfile);
    else if (fi_span_is_exactly(name, "origin"))
        options->too_long |= !fi_span_copy(value, setup->origin, sizeof setup->origin);
    else if (fi_span_is_exactly(name, "appid"))
        options->too_long |= !fi_span_copy(value, setup->appid, sizeof setup->appid);
    else if (fi_span_is_exactly(name, "conf"))
        options->too_long |= !fi_span_copy(value, options->conf, sizeof options->conf);
    else if (fi_span_is_exactly(name, "max_devices") && fi_span_number(value, UINT32_MAX, &number))
        setup->max_devices = (size_t)number;
    else if (fi_span_is_exactly(name, "pinverification"))
        options->pin = fi_span_is_exactly(value, "1");
    else if (fi_span_is_exactly(name, "userverification"))
        options->fingerprint = fi_span_is_exactly(value, "1");
    setup->expand |= fi_span_is_exactly(name, "expand");
    setup->ssh_format |= fi_span_is_exactly(name, "sshformat");
}

/* libpam lets an argument in square brackets hold blanks. */
static void apply_arguments(struct options *options, const char *arguments)
{
    struct fi_span rest = fi_span_trim(fi_span_of(arguments));

    while (rest.length > 0) {
        struct fi_span word;

        if (fi_span_skip_caseless(&rest, "["))
            fi_span_split(&rest, ']', &word);
        else
            fi_span_word(&rest, &word);
        apply(options, word);
        rest = fi_span_trim(rest);
    }
}

static bool apply_file(struct options *options, const char *path, struct fi_fault *fault)
{
    struct source source;
    struct fi_span line;
    struct fi_span setting;
    const bool opened = source_open(&source, path, fault);

    while (opened && source_next(&source, &line)) {
        fi_span_split(&line, '#', &setting);
        apply(options, setting);
    }
    const bool ok = opened && source_finished(&source, fault);
    source_close(&source);
    return ok;
}

static bool fill_defaults(struct u2f_setup *setup, struct fi_fault *fault)
{
    char host[HOST_NAME_MAX + 1] = "";

    if (gethostname(host, sizeof host - 1) != 0)
        return fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot read the host name");
    setup->origin_is_default = setup->origin[0] == '\0';
    if (setup->origin_is_default)
        fi_append(setup->origin, sizeof setup->origin, "%s%s",
                  setup->ssh_format ? "ssh:" : "pam://", setup->ssh_format ? "" : host);
    if (setup->appid[0] == '\0')
        memcpy(setup->appid, setup->origin, sizeof setup->appid);
    if (setup->max_devices == 0)
        setup->max_devices = DEFAULT_MAX_DEVICES;
    return true;
}

bool u2f_setup_read(struct u2f_setup *setup, const char *stack, const char *arguments,
                    struct fi_fault *fault)
{
    struct options options = {.setup = setup};

    *setup = (struct u2f_setup){0};
    fi_append(setup->stack.text, sizeof setup->stack.text, "%s", stack);
    /* Once to learn conf=, and again because arguments win over that file. */
    apply_arguments(&options, arguments);
    const struct fi_path conf = fi_path_in("/", options.conf + (options.conf[0] == '/'));
    if (options.conf[0] != '\0' && !apply_file(&options, conf.text, fault))
        return false;
    if (options.conf[0] == '\0' && access(CONFIGURATION_FILE, F_OK) == 0) {
        if (stack[0] == '\0')
            fi_append(setup->stack.text, sizeof setup->stack.text, CONFIGURATION_FILE);
        if (!apply_file(&options, CONFIGURATION_FILE, fault))
            return false;
    }
    apply_arguments(&options, arguments);
    setup->always_verify = options.pin || options.fingerprint;
    if (options.too_long)
        return fi_failf(fault, FI_BAD_INPUT, "a pam_u2f option in %s is too long; shorten it",
                        fi_shown(setup->stack.text).text);
    return fill_defaults(setup, fault);
}

static bool same_setup(const struct u2f_setup *a, const struct u2f_setup *b)
{
    return strcmp(a->authfile, b->authfile) == 0 && strcmp(a->origin, b->origin) == 0 &&
           strcmp(a->appid, b->appid) == 0 && a->expand == b->expand &&
           a->ssh_format == b->ssh_format && a->always_verify == b->always_verify &&
           a->max_devices == b->max_devices;
}

static bool note_rule(struct u2f_setups *setups, const struct stack *stack,
                      const struct stack_rule *rule, struct fi_fault *fault)
{
    struct u2f_setup setup;

    if (!u2f_setup_read(&setup, stack->files[rule->file].text, rule->arguments, fault))
        return false;
    for (size_t i = 0; i < setups->count; i++) {
        if (same_setup(&setups->items[i], &setup))
            return true;
    }
    if (setups->count == U2F_SETUPS_MAX)
        return fi_failf(fault, FI_BAD_INPUT,
                        "pam_u2f is set up in more than %d ways here; remove the unused lines",
                        U2F_SETUPS_MAX);
    setups->items[setups->count++] = setup;
    return true;
}

static bool note_service(void *setups, const char *service, struct fi_fault *fault)
{
    struct stack stack = {0};
    bool ok = true;

    if (stack_load(&stack, service, fault)) {
        for (size_t i = 0; ok && i < stack.count; i++) {
            if (stack.rules[i].kind == RULE_U2F && stack.rules[i].reached)
                ok = note_rule(setups, &stack, &stack.rules[i], fault);
        }
    } else {
        cli_warn("not searched for pam_u2f: %s", fault->message);
    }
    stack_free(&stack);
    return ok;
}

bool u2f_setups_find(struct u2f_setups *setups, struct fi_fault *fault)
{
    setups->count = 0;
    return stack_each_name(note_service, setups, fault);
}

bool u2f_is_central(const struct u2f_setup *setup)
{
    return setup->authfile[0] == '/' && !(setup->expand && strstr(setup->authfile, "%u") != NULL);
}

struct fi_path u2f_authfile(const struct u2f_setup *setup, const struct account *account)
{
    const char *const fallback = setup->ssh_format ? SSH_AUTHFILE : U2F_HOME_AUTHFILE;
    const char *next = setup->authfile[0] != '\0' ? setup->authfile : fallback;
    struct fi_path path = next[0] == '/' ? (struct fi_path){""} : fi_path_in(account->home, "");

    for (; *next != '\0'; next++) {
        const bool escape = setup->expand && next[0] == '%' && (next[1] == 'u' || next[1] == '%');

        next += escape;
        if (escape && *next == 'u')
            fi_append(path.text, sizeof path.text, "%s", account->name);
        else
            fi_append(path.text, sizeof path.text, "%c", *next);
    }
    return path;
}
