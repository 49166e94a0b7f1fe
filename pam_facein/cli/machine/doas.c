/* doas checks the syntax itself. Of the rules that match a request, the last decides. */
#include "pam_facein/cli/machine/doas.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "pam_facein/cli/stack/stack.h"

struct word {
    char text[256];
    bool quoted; /* and so no keyword */
};

struct rule {
    bool permits;
    bool nopass;
    bool persist;
    bool has_command;
    struct word identity;
    struct word target; /* "" for any */
    struct fi_shown place;
    struct fi_shown statement;
};

static struct {
    bool loaded;
    bool known;
    struct fi_fault doubt;
    struct rule *rules;
    size_t count;
} policy;

struct scanner {
    const char *at;
    size_t line;
};

bool service_is_doas(const struct fi_service *service)
{
    return strcmp(service->name, "doas") == 0;
}

static void skip_blanks(struct scanner *scanner)
{
    scanner->at += strspn(scanner->at, " \t");
    while (scanner->at[0] == '\\' && scanner->at[1] == '\n') {
        scanner->line++;
        scanner->at += 2 + strspn(scanner->at + 2, " \t");
    }
    if (*scanner->at == '#')
        scanner->at += strcspn(scanner->at, "\n");
}

/* False at the end of a rule. A brace is a word by itself. */
static bool take_word(struct scanner *scanner, struct word *word)
{
    bool in_quotes = false;

    *word = (struct word){0};
    skip_blanks(scanner);
    if (*scanner->at == '\0' || *scanner->at == '\n')
        return false;
    if (*scanner->at == '{' || *scanner->at == '}') {
        word->text[0] = *scanner->at++;
        return true;
    }
    for (; strchr(in_quotes ? "\n" : " \t\n#{}", *scanner->at) == NULL; scanner->at++) {
        const bool escaped = scanner->at[0] == '\\' && scanner->at[1] != '\0';

        word->quoted = word->quoted || escaped || *scanner->at == '"';
        scanner->at += escaped;
        if (*scanner->at == '\n')
            scanner->line++;
        else if (*scanner->at == '"' && !escaped)
            in_quotes = !in_quotes;
        else
            fi_append(word->text, sizeof word->text, "%c", *scanner->at);
    }
    return true;
}

static bool is(const struct word *word, const char *keyword)
{
    return !word->quoted && strcmp(word->text, keyword) == 0;
}

/* Reads the options, and leaves the identity that follows them. */
static void take_options(struct scanner *scanner, struct rule *rule)
{
    struct word *const word = &rule->identity;
    bool in_braces = false;

    while (take_word(scanner, word)) {
        if (in_braces || is(word, "{"))
            in_braces = !is(word, "}");
        else if (is(word, "nopass"))
            rule->nopass = true;
        else if (is(word, "persist"))
            rule->persist = true;
        else if (!is(word, "nolog") && !is(word, "keepenv") && !is(word, "setenv"))
            return;
    }
}

static bool take_rule(struct scanner *scanner, struct rule *rule)
{
    struct word word;

    *rule = (struct rule){0};
    skip_blanks(scanner);
    const char *const start = scanner->at;
    fi_append(rule->place.text, sizeof rule->place.text, DOAS_CONFIGURATION ":%zu", scanner->line);
    if (!take_word(scanner, &word))
        return false;
    rule->permits = is(&word, "permit");
    take_options(scanner, rule);
    while (take_word(scanner, &word)) {
        if (is(&word, "as"))
            take_word(scanner, &rule->target);
        rule->has_command = rule->has_command || is(&word, "cmd");
    }
    rule->statement = fi_shown_span((struct fi_span){start, (size_t)(scanner->at - start)});
    return true;
}

static bool parse(const char *text, struct fi_fault *fault)
{
    struct rule rule;

    for (struct scanner scanner = {text, 1}; *scanner.at != '\0'; scanner.line++) {
        if (take_rule(&scanner, &rule)) {
            struct rule *const grown = reallocarray(policy.rules, policy.count + 1, sizeof rule);
            if (grown == NULL)
                return fi_fail(fault, FI_NO_MEMORY);
            policy.rules = grown;
            policy.rules[policy.count++] = rule;
        }
        scanner.at += *scanner.at == '\n';
    }
    return true;
}

static bool load_policy(struct fi_fault *fault)
{
    struct fi_path path;
    struct fi_file file = {0};

    if (!program_locate(&path, "doas") || access(DOAS_CONFIGURATION, F_OK) != 0)
        return true;
    const bool ok =
        stack_read_file(&file, DOAS_CONFIGURATION, fault) &&
        program_run((const char *const[]){"doas", "-C", DOAS_CONFIGURATION, NULL}, NULL, fault) &&
        parse(fi_file_span(&file).text, fault);
    fi_file_free(&file);
    return ok;
}

static bool is_called(const char *word, const char *name, uint64_t id)
{
    uint64_t number;

    return strcmp(word, name) == 0 ||
           (fi_span_number(fi_span_of(word), UINT32_MAX, &number) && number == id);
}

static bool is_for(const struct rule *rule, const struct sudoers_caller *caller)
{
    const char *const identity = rule->identity.text;

    for (size_t i = 0; identity[0] == ':' && i < caller->group_count; i++) {
        if (is_called(identity + 1, caller->groups[i].name, caller->groups[i].id))
            return true;
    }
    return is_called(identity, caller->name, caller->uid);
}

static bool covers_root(const struct rule *rule)
{
    return !rule->has_command &&
           (rule->target.text[0] == '\0' || is_called(rule->target.text, "root", 0));
}

/* Finds a permitting rule of some kind that no later rule wholly overrides. */
static struct sudoers_verdict search(const struct sudoers_caller *caller,
                                     bool (*holds)(const struct rule *rule))
{
    bool root_is_settled = false;

    for (size_t i = policy.count; i-- > 0;) {
        const struct rule *const rule = &policy.rules[i];

        if (!is_for(rule, caller) ||
            (root_is_settled && (holds == covers_root || is_called(rule->target.text, "root", 0))))
            continue;
        if (rule->permits && holds(rule))
            return (struct sudoers_verdict){
                .answer = ANSWER_YES, .place = rule->place, .statement = rule->statement};
        if (!rule->has_command && rule->target.text[0] == '\0')
            break;
        root_is_settled = root_is_settled || covers_root(rule);
    }
    return (struct sudoers_verdict){.answer = ANSWER_NO};
}

static struct sudoers_verdict inquire(const struct account *account,
                                      bool (*holds)(const struct rule *rule))
{
    struct sudoers_caller caller = {.name = account->name, .uid = account->uid};
    struct sudoers_group *groups = NULL;

    if (!policy.loaded)
        policy.known = load_policy(&policy.doubt);
    policy.loaded = true;
    struct sudoers_verdict verdict = {.answer = ANSWER_UNKNOWN, .doubt = policy.doubt};
    if (policy.known && (policy.count == 0 ||
                         sudo_load_groups(&groups, &caller.group_count, account, &verdict.doubt))) {
        caller.groups = groups;
        verdict = search(&caller, holds);
    }
    free(groups);
    return verdict;
}

static bool is_any(const struct rule *rule)
{
    (void)rule;
    return true;
}

static bool is_nopass(const struct rule *rule)
{
    return rule->nopass;
}

static bool is_persistent(const struct rule *rule)
{
    return rule->persist;
}

static bool is_for_any_command(const struct rule *rule)
{
    return !rule->has_command;
}

struct sudoers_verdict doas_admits(const struct account *account)
{
    return inquire(account, is_any);
}

struct sudoers_verdict doas_admits_to_all(const struct account *account)
{
    return inquire(account, covers_root);
}

struct sudoers_verdict doas_waives(const struct account *account)
{
    return inquire(account, is_nopass);
}

struct sudoers_verdict doas_caches(const struct account *account)
{
    return inquire(account, is_persistent);
}

struct sudoers_verdict doas_lacks_secure_path(const struct account *account)
{
    return inquire(account, is_for_any_command);
}
