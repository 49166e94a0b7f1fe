#include "common/formats/pam_control.h"

/* libpam fails every result of a rule whose brackets hold any other name. */
/* clang-format off */
static const char *const result_names[] = {
    "success", "open_err", "symbol_err", "service_err", "system_err", "buf_err", "perm_denied",
    "auth_err", "cred_insufficient", "authinfo_unavail", "user_unknown", "maxtries",
    "new_authtok_reqd", "acct_expired", "session_err", "cred_unavail", "cred_expired", "cred_err",
    "no_module_data", "conv_err", "authtok_err", "authtok_recover_err", "authtok_lock_busy",
    "authtok_disable_aging", "try_again", "ignore", "abort", "authtok_expired", "module_unknown",
    "bad_item", "conv_again", "incomplete", "default",
};
/* clang-format on */

static const char *const action_names[] = {
    [FI_CONTROL_BAD] = "bad", [FI_CONTROL_DIE] = "die",   [FI_CONTROL_IGNORE] = "ignore",
    [FI_CONTROL_OK] = "ok",   [FI_CONTROL_DONE] = "done",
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

struct fi_span fi_control_pairs(const char *control)
{
    struct fi_span rest = fi_span_of(control);
    struct fi_span inside;

    for (size_t i = 0; i < FI_COUNT(keywords); i++) {
        if (fi_span_is_caseless(rest, keywords[i].word))
            return fi_span_of(keywords[i].pairs);
    }
    fi_span_skip_caseless(&rest, "[");
    fi_span_split(&rest, ']', &inside);
    return inside;
}

/* Between brackets libpam heeds case. */
static bool is_result(struct fi_span text)
{
    for (size_t i = 0; i < FI_COUNT(result_names); i++) {
        if (fi_span_is_exactly(text, result_names[i]))
            return true;
    }
    return false;
}

static bool parse_action(struct fi_span text, struct fi_action *action)
{
    uint64_t jump = 0;

    for (size_t i = 0; i < FI_COUNT(action_names); i++) {
        *action = (struct fi_action){(enum fi_action_kind)i, 0};
        if (fi_span_is_exactly(text, action_names[i]))
            return true;
    }
    const bool ok = fi_span_number(text, FI_STACK_RULES_MAX, &jump) && jump > 0;
    *action = (struct fi_action){FI_CONTROL_JUMP, (size_t)jump};
    return ok;
}

bool fi_control_next(struct fi_span *pairs, struct fi_span *result, struct fi_action *action)
{
    struct fi_span rest = *pairs;
    struct fi_span word;

    if (!fi_span_split(&rest, '=', result) || !is_result(fi_span_trim(*result)) ||
        !fi_span_word(&rest, &word) || !parse_action(word, action))
        return false;
    *result = fi_span_trim(*result);
    *pairs = rest;
    return true;
}

bool fi_control_understood(const char *control)
{
    struct fi_span pairs = fi_control_pairs(control);
    struct fi_span result;
    struct fi_action action;
    bool any = false;

    while (fi_control_next(&pairs, &result, &action))
        any = true;
    return any && fi_span_trim(pairs).length == 0;
}

struct fi_action fi_control_action(const char *control, const char *result)
{
    struct fi_span pairs = fi_control_pairs(control);
    struct fi_action found = {FI_CONTROL_BAD, 0};
    struct fi_span name;
    struct fi_action action;
    bool set = false;

    /* "default" fills in only what no earlier pair has set. */
    while (fi_control_next(&pairs, &name, &action)) {
        if (fi_span_is_caseless(name, result) || (!set && fi_span_is_caseless(name, "default"))) {
            found = action;
            set = true;
        }
    }
    return found;
}

bool fi_control_append(char *out, size_t size, struct fi_span result, struct fi_action action)
{
    if (action.kind == FI_CONTROL_JUMP && action.jump == 0)
        action.kind = FI_CONTROL_IGNORE;
    return fi_append(out, size, "%s%.*s=", out[0] != '\0' ? " " : "", (int)result.length,
                     result.text) &&
           (action.kind == FI_CONTROL_JUMP ? fi_append(out, size, "%zu", action.jump)
                                           : fi_append(out, size, "%s", action_names[action.kind]));
}
