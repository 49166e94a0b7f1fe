/*
 * Which statements apply to a caller, and what they come to.
 *
 * In a list the last member that matches decides, for or against. Among Defaults the last that
 * applies wins, and those for a command are applied after all the others.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "pam_facein/cli/machine/roster.h"
#include "pam_facein/cli/machine/sudoers_syntax.h"
#include "pam_facein/cli/stack/buffer.h"

/* Aliases that name each other can multiply the work, so it is counted. */
#define STEPS_MAX 20000000
#define OVERRIDES_MAX 32

/* A set of what a list may say of the caller. It has several members if that cannot be told. */
enum {
    SAYS_NOTHING = 1,
    SAYS_YES = 2,
    SAYS_NO = 4,
    SAYS_ANYTHING = SAYS_NOTHING | SAYS_YES | SAYS_NO,
};

struct judge {
    const struct sudoers *sudoers;
    const struct sudoers_caller *caller;
    size_t steps;
    struct fi_span obscure; /* the latest member that could not be judged */
};

static enum answer answer_of(bool certain)
{
    return certain ? ANSWER_YES : ANSWER_NO;
}

/* sudo ignores case; under sudo-rs that is up to the name service. */
static enum answer is_named(const struct sudoers_caller *caller, const char *word, const char *name,
                            uint64_t id)
{
    uint64_t number = 0;

    if (word[0] == '#')
        return fi_span_number(fi_span_of(word + 1), UINT32_MAX, &number) ? answer_of(number == id)
                                                                         : ANSWER_UNKNOWN;
    if (!fi_span_is_caseless(fi_span_of(word), name))
        return ANSWER_NO;
    return caller->is_sudo_rs && strcmp(word, name) != 0 ? ANSWER_UNKNOWN : ANSWER_YES;
}

/* A group may have two names. sudo-rs goes by its id, and sudo does so only if it is told to. */
static enum answer is_in_group_by_id(const struct sudoers_caller *caller, const char *name)
{
    gid_t id = 0;

    if (!roster_group_named(&id, name))
        return errno == 0 || errno == ENOENT ? ANSWER_NO : ANSWER_UNKNOWN;
    if (roster_group_lists(name, caller->name))
        return ANSWER_YES;
    for (size_t i = 0; i < caller->group_count; i++) {
        if (caller->groups[i].id == id)
            return caller->is_sudo_rs ? ANSWER_YES : ANSWER_UNKNOWN;
    }
    return ANSWER_NO;
}

static enum answer is_user(const struct sudoers_caller *caller, const char *word)
{
    enum answer answer = ANSWER_NO;

    if (word[0] != '%')
        return is_named(caller, word, caller->name, caller->uid);
    if (word[1] == ':')
        return ANSWER_UNKNOWN;
    for (size_t i = 0; answer == ANSWER_NO && i < caller->group_count; i++)
        answer = is_named(caller, word + 1, caller->groups[i].name, caller->groups[i].id);
    return answer == ANSWER_NO ? is_in_group_by_id(caller, word + 1) : answer;
}

/* A pattern with no dot is for the short name. Addresses depend on the network of the moment. */
static enum answer is_host(const struct sudoers_caller *caller, const char *word)
{
    const size_t length = strcspn(caller->host, strchr(word, '.') != NULL ? "" : ".");
    char host[256] = "";
    struct in_addr address;

    if (strcmp(word, caller->host) == 0)
        return ANSWER_YES;
    if (strpbrk(word, ":/") != NULL || inet_pton(AF_INET, word, &address) == 1)
        return ANSWER_UNKNOWN;
    fi_append(host, sizeof host, "%.*s", (int)length, caller->host);
    if (fnmatch(word, host, FNM_CASEFOLD) != 0)
        return ANSWER_NO;
    return caller->is_sudo_rs ? ANSWER_UNKNOWN : ANSWER_YES;
}

static bool find_alias(struct judge *judge, enum sudoers_kind kind, struct fi_span wanted,
                       struct fi_span *list)
{
    /* The name of an alias starts with a capital. */
    if (wanted.length == 0 || wanted.text[0] < 'A' || wanted.text[0] > 'Z')
        return false;
    for (size_t i = 0; i < judge->sudoers->count; i++, judge->steps++) {
        if (judge->sudoers->statements[i].kind != kind)
            continue;
        struct fi_span rest = fi_span_of(judge->sudoers->statements[i].text);
        struct fi_span name;

        judge->steps += rest.length;
        sudoers_take_member(&rest);
        while (sudoers_take_alias(&rest, &name, list)) {
            if (span_equal(name, wanted))
                return true;
        }
    }
    return false;
}

static unsigned int judge_name(struct judge *judge, enum sudoers_kind kind, struct fi_span member)
{
    char word[256];
    enum answer answer = ANSWER_UNKNOWN;

    if (span_equal(member, fi_span_of("ALL")))
        return SAYS_YES;
    if (kind == SUDOERS_COMMAND_ALIAS)
        return SAYS_NOTHING;
    if (sudoers_unquote(member, word, sizeof word) && word[0] != '+')
        answer = (kind == SUDOERS_HOST_ALIAS ? is_host : is_user)(judge->caller, word);
    if (answer != ANSWER_UNKNOWN)
        return answer == ANSWER_YES ? SAYS_YES : SAYS_NOTHING;
    judge->obscure = member;
    return SAYS_YES | SAYS_NOTHING;
}

static unsigned int negate(unsigned int said)
{
    return (said & SAYS_NOTHING) | ((said & SAYS_YES) != 0 ? SAYS_NO : 0U) |
           ((said & SAYS_NO) != 0 ? SAYS_YES : 0U);
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded
static unsigned int judge_list(struct judge *judge, enum sudoers_kind kind, struct fi_span list,
                               unsigned int depth)
{
    unsigned int said = SAYS_NOTHING;

    do {
        const bool negated = sudoers_take_negation(&list);
        const struct fi_span member = sudoers_take_member(&list);
        struct fi_span members;

        if (depth > SUDOERS_DEPTH_MAX || ++judge->steps > STEPS_MAX) {
            judge->obscure = member;
            return SAYS_ANYTHING;
        }
        unsigned int says = find_alias(judge, kind, member, &members)
                                ? judge_list(judge, kind, members, depth + 1)
                                : judge_name(judge, kind, member);
        says = negated ? negate(says) : says;
        said = (says & (SAYS_YES | SAYS_NO)) | ((says & SAYS_NOTHING) != 0 ? said : 0U);
    } while (sudoers_skip(&list, ","));
    return said;
}

/* The kind says what it is a list of. Of commands, only ALL matches. */
static enum answer applies(struct judge *judge, enum sudoers_kind kind, struct fi_span list)
{
    const unsigned int said = judge_list(judge, kind, list, 0);

    if ((said & SAYS_YES) == 0)
        return ANSWER_NO;
    return said == SAYS_YES ? ANSWER_YES : ANSWER_UNKNOWN;
}

static void affirm(struct sudoers_verdict *verdict, const struct sudoers_statement *statement)
{
    verdict->answer = ANSWER_YES;
    verdict->place = statement->place;
    verdict->statement = fi_shown(statement->text);
}

static void note_doubt(struct fi_fault *doubt, const struct judge *judge,
                       const struct sudoers_statement *statement)
{
    fi_failf(doubt, FI_BAD_INPUT, "%s depends on %s, which FaceIn cannot judge",
             statement->place.text, fi_shown_span(judge->obscure).text);
}

enum wanted {
    ANY_COMMAND,
    UNASKED_COMMAND,
    ALL_AS_ROOT,
};

/* "(USERS : GROUPS)" holds for the commands after it too, until the next. */
static void note_target(const struct judge *judge, struct fi_span rest, bool *as_root)
{
    static const struct sudoers_group group = {0, "root"};
    const struct sudoers_caller root = {"root", 0, &group, 1, "", judge->caller->is_sudo_rs};
    struct judge for_root = {judge->sudoers, &root, judge->steps, {"", 0}};

    if (sudoers_skip(&rest, "("))
        *as_root = applies(&for_root, SUDOERS_RUNAS_ALIAS, sudoers_take(&rest, ":)")) == ANSWER_YES;
}

static bool take_commands(struct judge *judge, struct fi_span *rest, enum wanted wanted)
{
    bool unasked = false;
    bool as_root = true;
    bool found = false;

    do {
        if (wanted == ALL_AS_ROOT)
            note_target(judge, *rest, &as_root);
        struct fi_span command = sudoers_take_command(rest, &unasked);

        if (sudoers_take_negation(&command))
            continue;
        if (wanted == ALL_AS_ROOT)
            found |= as_root && applies(judge, SUDOERS_COMMAND_ALIAS, command) == ANSWER_YES;
        else
            found |= unasked || wanted == ANY_COMMAND;
    } while (sudoers_skip(rest, ","));
    return found;
}

/* USERS HOSTS = COMMANDS, and again after each colon HOSTS = COMMANDS. */
static enum answer rule_grants(struct judge *judge, struct fi_span rest, enum wanted wanted)
{
    const enum answer user = applies(judge, SUDOERS_USER_ALIAS, sudoers_take_list(&rest));
    enum answer answer = ANSWER_NO;

    if (user == ANSWER_NO)
        return ANSWER_NO;
    do {
        const struct fi_span hosts = sudoers_take_list(&rest);

        if (!sudoers_skip(&rest, "=")) {
            judge->obscure = hosts;
            return ANSWER_UNKNOWN;
        }
        const enum answer host = take_commands(judge, &rest, wanted)
                                     ? applies(judge, SUDOERS_HOST_ALIAS, hosts)
                                     : ANSWER_NO;
        if (host == ANSWER_YES)
            return user;
        answer = host == ANSWER_UNKNOWN ? ANSWER_UNKNOWN : answer;
    } while (sudoers_skip(&rest, ":"));
    return answer;
}

static struct sudoers_verdict grants(const struct sudoers *sudoers,
                                     const struct sudoers_caller *caller, enum wanted wanted)
{
    struct judge judge = {sudoers, caller, 0, {"", 0}};
    struct sudoers_verdict verdict = {.answer = ANSWER_NO};

    for (size_t i = sudoers->count; verdict.answer != ANSWER_YES && i-- > 0;) {
        const struct sudoers_statement *const rule = &sudoers->statements[i];
        const enum answer answer = rule->kind == SUDOERS_RULE
                                       ? rule_grants(&judge, fi_span_of(rule->text), wanted)
                                       : ANSWER_NO;

        if (answer == ANSWER_YES) {
            affirm(&verdict, rule);
        } else if (answer == ANSWER_UNKNOWN) {
            verdict.answer = ANSWER_UNKNOWN;
            note_doubt(&verdict.doubt, &judge, rule);
        }
    }
    return verdict;
}

struct sudoers_verdict sudoers_grants(const struct sudoers *sudoers,
                                      const struct sudoers_caller *caller, bool unasked)
{
    return grants(sudoers, caller, unasked ? UNASKED_COMMAND : ANY_COMMAND);
}

struct sudoers_verdict sudoers_grants_all(const struct sudoers *sudoers,
                                          const struct sudoers_caller *caller)
{
    return grants(sudoers, caller, ALL_AS_ROOT);
}

struct defaults {
    char mark;            /* ':' for users, '@' hosts, '>' targets, '!' commands; or 0 */
    struct fi_span list;  /* what follows the mark */
    struct fi_span scope; /* the two together */
    struct sudoers_value value;
};

/* False unless the statement gives the setting a value. */
static bool read_defaults(struct defaults *defaults, const struct sudoers_statement *statement,
                          const char *setting)
{
    struct fi_span rest = fi_span_of(statement->text);
    struct sudoers_value value;
    struct fi_span name;

    *defaults = (struct defaults){0};
    if (statement->kind != SUDOERS_DEFAULTS || !sudoers_skip(&rest, "Defaults"))
        return false;
    const char *const start = rest.text;
    if (fi_span_skip_caseless(&rest, "!") || sudoers_skip(&rest, ":") || sudoers_skip(&rest, "@") ||
        sudoers_skip(&rest, ">")) {
        defaults->mark = rest.text[-1];
        defaults->list = sudoers_take_list(&rest);
    }
    defaults->scope = (struct fi_span){start, (size_t)(rest.text - start)};
    while (sudoers_take_setting(&rest, &name, &value)) {
        if (span_equal(name, fi_span_of(setting)))
            defaults->value = value;
    }
    return defaults->value.set;
}

/* Goes from the statement that would win to the one that any other overrides. */
struct search {
    struct judge judge;
    const struct sudoers_question *question;
    struct sudoers_verdict verdict;
    bool settled;
    bool may_be_overridden;                  /* by a statement that could not be judged */
    struct fi_span overrides[OVERRIDES_MAX]; /* the scopes, so far, of a value not asked for */
    size_t override_count;
};

static bool is_overridden(const struct search *search, struct fi_span scope)
{
    for (size_t i = 0; i < search->override_count; i++) {
        if (span_equal(search->overrides[i], scope))
            return true;
    }
    return false;
}

static void weigh(struct search *search, const struct sudoers_statement *statement,
                  const struct defaults *defaults)
{
    const char mark = defaults->mark;
    const bool holds = search->question->holds(&defaults->value);
    const bool is_partial =
        (mark == '>' || mark == '!') && !span_equal(defaults->list, fi_span_of("ALL"));
    const enum answer reach =
        mark == ':' || mark == '@'
            ? applies(&search->judge, mark == ':' ? SUDOERS_USER_ALIAS : SUDOERS_HOST_ALIAS,
                      defaults->list)
            : ANSWER_YES;

    if (reach == ANSWER_NO || is_overridden(search, defaults->scope))
        return;
    if (!holds && search->override_count < OVERRIDES_MAX)
        search->overrides[search->override_count++] = defaults->scope;
    if (reach == ANSWER_UNKNOWN) {
        note_doubt(&search->verdict.doubt, &search->judge, statement);
        search->may_be_overridden = search->may_be_overridden || !holds;
    }
    if (holds && reach == ANSWER_YES && !search->may_be_overridden) {
        affirm(&search->verdict, statement);
        search->verdict.value = defaults->value;
    } else if (holds) {
        search->verdict.answer = ANSWER_UNKNOWN;
    }
    search->settled = reach == ANSWER_YES && (holds || !is_partial);
}

static void search_defaults(struct search *search, bool for_commands)
{
    const struct sudoers *const sudoers = search->judge.sudoers;
    struct defaults defaults;

    for (size_t i = sudoers->count; !search->settled && i-- > 0;) {
        if (read_defaults(&defaults, &sudoers->statements[i], search->question->setting) &&
            (defaults.mark == '!') == for_commands)
            weigh(search, &sudoers->statements[i], &defaults);
    }
}

struct sudoers_verdict sudoers_ask(const struct sudoers *sudoers,
                                   const struct sudoers_caller *caller,
                                   const struct sudoers_question *question)
{
    const struct sudoers_value built_in = {0};
    struct search search = {
        .judge = {sudoers, caller, 0, {"", 0}}, .question = question, .verdict.answer = ANSWER_NO};

    search_defaults(&search, true);
    search_defaults(&search, false);
    if (!search.settled && question->holds(&built_in))
        search.verdict.answer = search.may_be_overridden ? ANSWER_UNKNOWN : ANSWER_YES;
    return search.verdict;
}
