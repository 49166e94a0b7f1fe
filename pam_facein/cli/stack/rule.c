#include "pam_facein/cli/stack/rule.h"

#include <string.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/base/paths.h"
#include "common/formats/pam_control.h"
#include "pam_facein/cli/stack/buffer.h"

#define BLANKS " \t\n"

const char *const rule_type_names[TYPE_EVERY] = {"auth", "account", "password", "session"};

static const struct {
    enum rule_kind kind;
    const char *modules;
} kinds[] = {
    {RULE_FACEIN, "facein"},
    {RULE_PASSWORD, "unix unix2 tcb sss ldap krb5 winbind systemd_home userdb pwdfile extrausers"},
    {RULE_U2F, "u2f"},
    {RULE_OTHER_FACTOR, "fprintd pkcs11 p11 poldi"},
    {RULE_CHECK, "access cap env faildelay faillock group listfile localuser nologin securetty "
                 "selinux_permit sepermit shells succeed_if tally2 time usertype warn wheel"},
    {RULE_PERMIT, "permit"},
    {RULE_DENY, "deny"},
    {RULE_ROOTOK, "rootok"},
};

static bool is_blank(char c)
{
    return c != '\0' && strchr(BLANKS, c) != NULL;
}

static struct fi_span without_blanks(struct fi_span text)
{
    while (text.length > 0 && is_blank(text.text[text.length - 1]))
        text.length--;
    while (text.length > 0 && is_blank(text.text[0]))
        text = (struct fi_span){text.text + 1, text.length - 1};
    return text;
}

bool entries_next(struct entries *entries)
{
    struct fi_span line;

    entries->text[0] = '\0';
    entries->raw.text = NULL;
    while (span_take_line(&entries->rest, &line)) {
        struct fi_span rest = line;
        struct fi_span code;
        const bool commented = fi_span_split(&rest, '#', &code);

        entries->lines_read++;
        code = without_blanks(code);
        if (code.length == 0)
            continue;
        if (entries->raw.text == NULL) {
            entries->raw.text = line.text;
            entries->line = entries->lines_read;
        }
        entries->raw.length = (size_t)(entries->rest.text - entries->raw.text);
        const bool continued = !commented && code.text[code.length - 1] == '\\';
        if (memchr(code.text, '\0', code.length) != NULL ||
            !fi_append(entries->text, sizeof entries->text, "%.*s ",
                       (int)code.length - (continued ? 1 : 0), code.text))
            entries->unreadable = true;
        if (!continued)
            break;
    }
    return entries->raw.text != NULL;
}

/* A word, or everything between brackets. */
static struct fi_span take_field(const char **rest)
{
    const char *const start = *rest + strspn(*rest, BLANKS);
    size_t length = strcspn(start, start[0] == '[' ? "]" : BLANKS);

    if (start[length] == ']')
        length++;
    *rest = start + length;
    return (struct fi_span){start, length};
}

bool rule_runs(const struct stack_rule *rule, const char *module)
{
    const char *const slash = strrchr(rule->module, '/');
    return strcmp(slash != NULL ? slash + 1 : rule->module, module) == 0;
}

bool rule_has_argument(const struct stack_rule *rule, const char *argument)
{
    struct fi_span rest = fi_span_of(rule->arguments);
    struct fi_span word;

    while (fi_span_word(&rest, &word)) {
        if (fi_span_is_caseless(word, argument))
            return true;
    }
    return false;
}

static enum rule_kind kind_of(const struct stack_rule *rule)
{
    if (fi_span_is_caseless(fi_span_of(rule->control), "substack"))
        return RULE_SUBSTACK;
    if (rule_runs(rule, "pam_faillock.so") && rule_has_argument(rule, "authfail"))
        return RULE_DENY;
    for (size_t i = 0; i < FI_COUNT(kinds); i++) {
        struct fi_span rest = fi_span_of(kinds[i].modules);
        struct fi_span name;

        while (fi_span_word(&rest, &name)) {
            char module[64] = "";

            fi_append(module, sizeof module, "pam_%.*s.so", (int)name.length, name.text);
            if (rule_runs(rule, module))
                return kinds[i].kind;
        }
    }
    return RULE_UNKNOWN;
}

static bool parse_type(struct parsed_entry *parsed, struct fi_span word, struct fi_fault *fault)
{
    parsed->type = TYPE_EVERY;
    if (fi_span_is_caseless(word, "@include"))
        return true;
    parsed->rule.may_be_missing = fi_span_skip_caseless(&word, "-");
    for (parsed->type = TYPE_AUTH; parsed->type < TYPE_EVERY; parsed->type++) {
        if (fi_span_is_caseless(word, rule_type_names[parsed->type]))
            return true;
    }
    return fi_failf(fault, FI_BAD_INPUT,
                    "libpam knows no type \"%s\"; mend the line, and save the file with LF line "
                    "ends and no BOM",
                    fi_shown_span(word).text);
}

bool entry_parse(struct parsed_entry *parsed, const struct entries *entries, struct fi_fault *fault)
{
    struct stack_rule *const rule = &parsed->rule;
    const char *rest = entries->text;

    *parsed = (struct parsed_entry){.rule.line = entries->line};
    if (entries->unreadable)
        return fi_failf(fault, FI_BAD_INPUT, "this is not a line of text under %d bytes; mend it",
                        STACK_LINE_SIZE);
    if (!parse_type(parsed, take_field(&rest), fault))
        return false;
    const struct fi_span control =
        parsed->type == TYPE_EVERY ? fi_span_of("include") : take_field(&rest);
    if (!fi_span_copy(control, rule->control, sizeof rule->control) ||
        !fi_span_copy(take_field(&rest), rule->module, sizeof rule->module) ||
        !fi_span_copy(fi_span_trim(fi_span_of(rest)), rule->arguments, sizeof rule->arguments) ||
        rule->module[0] == '\0')
        return fi_failf(fault, FI_BAD_INPUT, "a rule is a type, a control and a module; mend it");
    if (strchr(rule->module, '\r') != NULL)
        return fi_failf(fault, FI_BAD_INPUT, "libpam misreads CR; save the file with LF line ends");
    parsed->includes = fi_span_is_caseless(control, "include");
    rule->kind = kind_of(rule);
    return parsed->type != TYPE_AUTH || parsed->includes || rule->kind == RULE_SUBSTACK ||
           fi_control_understood(rule->control) ||
           fi_failf(fault, FI_BAD_INPUT,
                    "cannot analyse the control \"%s\"; simplify it, or add FaceIn by hand as "
                    "pam_facein(8) shows",
                    fi_shown(rule->control).text);
}

bool module_present(const char *module)
{
    if (module[0] == '/')
        return access(module, F_OK) == 0;
    return access(fi_path_in(FI_PAM_DIRECTORY, module).text, F_OK) == 0 ||
           access(fi_path_in("/lib/security", module).text, F_OK) == 0;
}
