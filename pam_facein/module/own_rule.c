#include "pam_facein/module/own_rule.h"

#include "common/trusted_file.h"

#define STACK_DIRECTORY "/etc/pam.d"
#define STACK_MAX ((size_t)64 * 1024)

static struct fi_span take_control(struct fi_span *line)
{
    struct fi_span control = fi_span_of("");

    *line = fi_span_trim(*line);
    if (fi_span_skip(line, "["))
        fi_span_split(line, ']', &control);
    else
        fi_span_word(line, &control);
    return control;
}

static bool is_mandatory(struct fi_span control)
{
    return fi_span_is(control, "required") || fi_span_is(control, "requisite");
}

/* A skipped challenge returns PAM_AUTHINFO_UNAVAIL, or for a stranger PAM_USER_UNKNOWN. */
static bool denies_upon_skip(struct fi_span control)
{
    struct fi_span pair;
    bool by_default = is_mandatory(control);

    while (fi_span_word(&control, &pair)) {
        const bool is_default = fi_span_skip(&pair, "default=");
        const bool is_skip =
            fi_span_skip(&pair, "authinfo_unavail=") || fi_span_skip(&pair, "user_unknown=");
        const bool denies = fi_span_is(pair, "die") || fi_span_is(pair, "bad");

        if (is_skip && !denies)
            return false;
        by_default = by_default || (is_default && denies);
    }
    return by_default;
}

static bool is_this_module(struct fi_span path)
{
    struct fi_span name;

    while (fi_span_split(&path, '/', &name))
        continue;
    return fi_span_is(name, "pam_facein.so");
}

/* An earlier rule that could admit, jump or bring in other rules leaves the matter open. */
bool own_rule_is_required(struct fi_span stack)
{
    struct fi_lines lines = fi_lines_over(stack);
    struct fi_span line, type, module;

    while (fi_lines_next(&lines, &line) && fi_span_word(&line, &type)) {
        fi_span_skip(&type, "-");
        if (fi_span_is(type, "account") || fi_span_is(type, "session") ||
            fi_span_is(type, "password"))
            continue;
        const struct fi_span control = take_control(&line);
        if (!fi_span_is(type, "auth") || !fi_span_word(&line, &module))
            return false;
        if (is_this_module(module))
            return denies_upon_skip(control);
        if (!is_mandatory(control) && !fi_span_is(control, "optional"))
            return false;
    }
    return false;
}

bool own_rule_is_required_by(const char *service)
{
    struct fi_file file = {0};
    struct fi_fault ignored;
    const bool required =
        fi_trusted_read(&file, fi_path_in(STACK_DIRECTORY, service).text, STACK_MAX, &ignored) &&
        own_rule_is_required(fi_file_span(&file));

    fi_file_free(&file);
    return required;
}
