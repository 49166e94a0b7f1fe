#include "pam_facein/cli/services/control.h"

#include "pam_facein/cli/services/stack.h"

static const char *const action_names[] = {
    [ACTION_BAD] = "bad", [ACTION_DIE] = "die",   [ACTION_IGNORE] = "ignore",
    [ACTION_OK] = "ok",   [ACTION_DONE] = "done",
};

static const struct {
    const char *word;
    const char *pairs;
} keywords[] = {
    {"required", "success=ok new_authtok_reqd=ok ignore=ignore default=bad"},
    {"requisite", "success=ok new_authtok_reqd=ok ignore=ignore default=die"},
    {"sufficient", "success=done new_authtok_reqd=done default=ignore"},
    {"optional", "success=ok new_authtok_reqd=ok default=ignore"},
};

struct fi_span control_pairs(const char *control)
{
    struct fi_span rest = fi_span_of(control);
    struct fi_span inside;

    for (size_t i = 0; i < FI_COUNT(keywords); i++) {
        if (fi_span_is(rest, keywords[i].word))
            return fi_span_of(keywords[i].pairs);
    }
    fi_span_skip(&rest, "[");
    fi_span_split(&rest, ']', &inside);
    return inside;
}

static bool parse_action(struct fi_span text, struct action *action)
{
    uint64_t jump = 0;

    for (size_t i = 0; i < FI_COUNT(action_names); i++) {
        *action = (struct action){(enum action_kind)i, 0};
        if (fi_span_is(text, action_names[i]))
            return true;
    }
    const bool ok = fi_span_number(text, STACK_RULES_MAX, &jump) && jump > 0;
    *action = (struct action){ACTION_JUMP, (size_t)jump};
    return ok;
}

bool control_next(struct fi_span *pairs, struct fi_span *result, struct action *action)
{
    struct fi_span rest = *pairs;
    struct fi_span word;

    if (!fi_span_split(&rest, '=', result) || !fi_span_word(&rest, &word) ||
        !parse_action(word, action))
        return false;
    *result = fi_span_trim(*result);
    *pairs = rest;
    return true;
}

bool control_understood(const char *control)
{
    struct fi_span pairs = control_pairs(control);
    struct fi_span result;
    struct action action;
    bool any = false;

    while (control_next(&pairs, &result, &action))
        any = true;
    return any && fi_span_trim(pairs).length == 0;
}

struct action control_action(const char *control, const char *result)
{
    struct fi_span pairs = control_pairs(control);
    struct action found = {ACTION_BAD, 0};
    struct fi_span name;
    struct action action;
    bool set = false;

    /* "default" fills in only what no earlier pair has set. */
    while (control_next(&pairs, &name, &action)) {
        if (fi_span_is(name, result) || (!set && fi_span_is(name, "default"))) {
            found = action;
            set = true;
        }
    }
    return found;
}

bool control_append(char *out, size_t size, struct fi_span result, struct action action)
{
    if (action.kind == ACTION_JUMP && action.jump == 0)
        action.kind = ACTION_IGNORE;
    return fi_append(out, size, "%s%.*s=", out[0] != '\0' ? " " : "", (int)result.length,
                     result.text) &&
           (action.kind == ACTION_JUMP ? fi_append(out, size, "%zu", action.jump)
                                       : fi_append(out, size, "%s", action_names[action.kind]));
}
