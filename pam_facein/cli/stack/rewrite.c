/*
 * A jump in a PAM control counts rules, so adding or dropping one changes every jump across it.
 *
 * lay_out() first fixes start[i], the new position of the lines for old rule i: any of FaceIn's
 * that go before it, then its own. A jump of n from rule i meant rule i + 1 + n, so from new line
 * l it becomes start[i + 1 + n] - l - 1. It thus lands on FaceIn where it landed on the rule that
 * FaceIn precedes. A jump that overshot the last rule overshoots it by as much as before.
 */
#include "pam_facein/cli/stack/rewrite.h"

#include "common/base/escape.h"
#include "common/formats/pam_control.h"
#include "pam_facein/cli/stack/rule.h"
#include "pam_facein/cli/stack/simulator.h"

#define NOWHERE SIZE_MAX

/* The rules of one depth, among which jumps count. */
struct scope {
    const struct rewrite *rewrite;
    const struct stack_rule *rules[STACK_RULES_MAX];
    size_t count;
    size_t anchor;                     /* the rule whose success FaceIn's stands for, or NOWHERE */
    size_t insertion;                  /* FaceIn goes before this one */
    size_t renamed;                    /* the substack that is replaced by our copy */
    size_t start[STACK_RULES_MAX + 1]; /* where the lines for each rule begin, once rewritten */
};

static bool is_guarded(const struct scope *scope)
{
    return scope->rewrite->guard[0] != '\0';
}

static bool is_key_only(const struct scope *scope)
{
    return scope->rewrite->marks.mode.only || scope->rewrite->marks.no_password;
}

static bool is_dropped(const struct scope *scope, size_t at)
{
    const enum rule_kind kind = scope->rules[at]->kind;
    return (kind == RULE_PASSWORD && is_key_only(scope)) ||
           (kind == RULE_U2F && scope->rewrite->marks.mode.replace_u2f);
}

static struct fi_action anchor_success(const struct scope *scope)
{
    return fi_control_action(scope->rules[scope->anchor]->control, "success");
}

/* Beside a "required" rule, success must both count and jump, which takes a second line. */
static bool needs_hop(const struct scope *scope)
{
    return anchor_success(scope).kind == FI_CONTROL_OK && !is_dropped(scope, scope->anchor);
}

static size_t inserted_lines(const struct scope *scope, size_t at)
{
    if (at != scope->insertion)
        return 0;
    return 1U + (is_guarded(scope) ? 1U : 0U) + (needs_hop(scope) ? 1U : 0U);
}

/* A dropped rule stays for the other services, behind a line that jumps over it. */
static size_t own_lines(const struct scope *scope, size_t at)
{
    if (!is_dropped(scope, at))
        return 1;
    return is_guarded(scope) ? 2 : 0;
}

/* Fedora sends directory users past pam_unix with these; their keys must count too. */
static bool steers_by_account(const struct stack_rule *rule)
{
    return (rule_runs(rule, "pam_localuser.so") || rule_runs(rule, "pam_usertype.so")) &&
           fi_control_action(rule->control, "auth_err").kind == FI_CONTROL_JUMP;
}

/* openSUSE puts these before pam_unix, where they would take a PIN for a wallet's password. */
static bool collects_password(const struct stack_rule *rule)
{
    return fi_span_is_caseless(fi_span_of(rule->control), "optional") &&
           (rule_runs(rule, "pam_kwallet5.so") || rule_runs(rule, "pam_kwallet.so") ||
            rule_runs(rule, "pam_gnome_keyring.so") || rule_runs(rule, "pam_mount.so"));
}

static void lay_out(struct scope *scope, const struct rewrite *rewrite, size_t first,
                    const struct stack_rule *anchor)
{
    const struct stack *const stack = rewrite->stack;
    const unsigned int depth = stack->rules[first].depth;

    *scope = (struct scope){rewrite, .anchor = NOWHERE, .renamed = NOWHERE};
    for (size_t i = first; i < stack->count && stack->rules[i].depth == depth;
         i = simulator_next(stack, i)) {
        if (&stack->rules[i] == anchor)
            scope->anchor = scope->count;
        else if (&stack->rules[i] < anchor && anchor < stack->rules + simulator_next(stack, i))
            scope->renamed = scope->count;
        scope->rules[scope->count++] = &stack->rules[i];
    }
    scope->insertion = scope->anchor;
    while (scope->insertion != NOWHERE && scope->insertion > 0 &&
           (steers_by_account(scope->rules[scope->insertion - 1]) ||
            collects_password(scope->rules[scope->insertion - 1])))
        scope->insertion--;
    for (size_t at = 0; at < scope->count; at++)
        scope->start[at + 1] = scope->start[at] + inserted_lines(scope, at) + own_lines(scope, at);
}

/* An action of the rule at one place, for use on a line of the rewritten scope. */
static struct fi_action moved(const struct scope *scope, struct fi_action action, size_t at,
                              size_t line)
{
    const size_t target = at + 1 + action.jump;
    const size_t within = target < scope->count ? target : scope->count;

    if (action.kind == FI_CONTROL_JUMP)
        action.jump = scope->start[within] + (target - within) - line - 1;
    return action;
}

/* Rewrites a rule's control, and returns whether any jump in it changed. */
static bool recount(const struct scope *scope, size_t at, char *pairs, size_t size)
{
    struct fi_span rest = fi_control_pairs(scope->rules[at]->control);
    struct fi_span result;
    struct fi_action action;
    bool changed = false;

    pairs[0] = '\0';
    while (own_lines(scope, at) > 0 && fi_control_next(&rest, &result, &action)) {
        const struct fi_action now = moved(scope, action, at, scope->start[at + 1] - 1);

        changed = changed || now.jump != action.jump;
        fi_control_append(pairs, size, result, now);
    }
    return changed;
}

static void write_guard(struct buffer *out, const struct scope *scope, const char *test,
                        size_t jump)
{
    buffer_print(out,
                 "auth [success=%zu default=ignore] pam_succeed_if.so quiet service %s %s %s\n",
                 jump, test, scope->rewrite->guard, MARK_ADDED);
}

static void write_facein(struct buffer *out, const struct scope *scope)
{
    const size_t line = scope->start[scope->insertion] + (is_guarded(scope) ? 1 : 0);
    const char *const arguments = scope->rewrite->arguments;
    const char *failure = needs_hop(scope) ? "default=1" : "default=ignore";
    char success[32] = "";

    /* A wrong answer goes on to pam_faillock, if that follows; a missing key stops short of it. */
    if (is_key_only(scope))
        failure = "auth_err=bad default=die";
    fi_control_append(success, sizeof success, fi_span_of("success"),
                      moved(scope, anchor_success(scope), scope->anchor, line));
    if (is_guarded(scope))
        write_guard(out, scope, "notin", inserted_lines(scope, scope->insertion) - 1);
    buffer_print(out, "auth [%s %s] pam_facein.so %s%s%s\n", success, failure, arguments,
                 arguments[0] != '\0' ? " " : "", MARK_ADDED);
    if (needs_hop(scope))
        buffer_print(out, "auth [default=%zu] pam_permit.so %s\n",
                     scope->start[scope->anchor + 1] - line - 2, MARK_ADDED);
}

static void write_rule(struct buffer *out, const struct scope *scope, size_t at)
{
    const struct stack_rule *const rule = scope->rules[at];
    char pairs[2 * sizeof rule->control];

    if (at == scope->insertion)
        write_facein(out, scope);
    if (own_lines(scope, at) == 0)
        return;
    if (is_dropped(scope, at))
        write_guard(out, scope, "in", 1);
    buffer_print(out, "%sauth ", rule->may_be_missing ? "-" : "");
    if (recount(scope, at, pairs, sizeof pairs))
        buffer_print(out, "[%s]", pairs);
    else
        buffer_print(out, "%s", rule->control);
    buffer_print(out, " %s %s%s%s\n",
                 at == scope->renamed ? scope->rewrite->substack_name : rule->module,
                 rule->arguments, rule->arguments[0] != '\0' ? " " : "", MARK_ADDED);
}

static bool entry_changes(const struct scope *scope, size_t entry)
{
    char pairs[2 * sizeof scope->rules[0]->control];

    for (size_t at = 0; at < scope->count; at++) {
        if (scope->rules[at]->entry == entry &&
            (at == scope->insertion || at == scope->renamed || is_dropped(scope, at) ||
             recount(scope, at, pairs, sizeof pairs)))
            return true;
    }
    return false;
}

static void write_block(struct buffer *out, const struct scope *scope, const struct entries *entry)
{
    unsigned int types = 0;
    struct parsed_entry parsed;
    struct fi_fault ignored;

    marks_begin(out, &scope->rewrite->marks, scope->rewrite->service, entry->raw);
    for (size_t at = 0; at < scope->count; at++) {
        if (scope->rules[at]->entry == entry->line) {
            write_rule(out, scope, at);
            types = scope->rules[at]->entry_types;
        }
    }
    for (unsigned int type = TYPE_ACCOUNT; type < TYPE_EVERY; type++) {
        if ((types >> type & 1U) != 0 && entry_parse(&parsed, entry, &ignored))
            buffer_print(out, "%s include %s %s\n", rule_type_names[type], parsed.rule.module,
                         MARK_ADDED);
    }
    marks_end(out);
}

static bool write_own(const struct scope *scope, struct fi_file *file, struct fi_fault *fault)
{
    struct entries entries = {.rest = scope->rewrite->text};
    const char *copied = entries.rest.text;
    struct buffer out = {0};

    while (entries_next(&entries)) {
        if (!entry_changes(scope, entries.line))
            continue;
        buffer_add(&out, (struct fi_span){copied, (size_t)(entries.raw.text - copied)});
        write_block(&out, scope, &entries);
        copied = entries.raw.text + entries.raw.length;
    }
    buffer_add(&out, (struct fi_span){copied, (size_t)(entries.rest.text - copied)});
    return buffer_finish(&out, file, fault);
}

static bool write_substack(const struct rewrite *rewrite, const struct stack_rule *substack,
                           const struct stack_rule *anchor, struct fi_file *file,
                           struct fi_fault *fault)
{
    struct buffer out = {0};
    struct scope scope;

    lay_out(&scope, rewrite, (size_t)(substack - rewrite->stack->rules) + 1, anchor);
    buffer_print(&out, MARK_NOTE "a copy of the substack %s; 'facein disable %s' removes it\n",
                 substack->module, rewrite->service);
    for (size_t at = 0; at < scope.count; at++)
        write_rule(&out, &scope, at);
    return buffer_finish(&out, file, fault);
}

static bool can_stand_beside(const struct stack_rule *anchor, struct fi_fault *fault)
{
    const enum fi_action_kind success = fi_control_action(anchor->control, "success").kind;

    if (anchor->depth <= 1 &&
        (success == FI_CONTROL_OK || success == FI_CONTROL_DONE || success == FI_CONTROL_JUMP))
        return true;
    return fi_failf(fault, FI_BAD_INPUT,
                    "cannot stand FaceIn beside %s, %s; add it by hand as pam_facein(8) shows",
                    fi_shown(anchor->module).text,
                    anchor->depth > 1 ? "in a substack of a substack" : "whose success is ignored");
}

bool rewrite_stack(const struct rewrite *rewrite, struct fi_file *own, struct fi_file *substack,
                   struct fi_fault *fault)
{
    const struct stack *const stack = rewrite->stack;
    const struct stack_rule *anchor = stack_find(stack, RULE_PASSWORD);
    struct scope top;

    if (anchor == NULL && rewrite->marks.mode.replace_u2f)
        anchor = stack_find(stack, RULE_U2F);
    if (anchor == NULL)
        return fi_failf(
            fault, FI_BAD_INPUT,
            "the stack for %s has no password module to stand FaceIn beside; %s", stack->service,
            stack_find(stack, RULE_U2F) != NULL ? "add --replace-u2f to take pam_u2f's place"
                                                : "add it by hand as pam_facein(8) shows");
    if (!can_stand_beside(anchor, fault))
        return stack_blame(stack, anchor, fault);
    lay_out(&top, rewrite, 0, anchor);
    return write_own(&top, own, fault) &&
           (top.renamed == NOWHERE ||
            write_substack(rewrite, top.rules[top.renamed], anchor, substack, fault));
}
