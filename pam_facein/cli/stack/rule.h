/*
 * The lines of a PAM file. They are read exactly as libpam reads them, with no indulgence for a
 * CR or a BOM: an analysis that disagreed with libpam would be worse than a refusal.
 */
#ifndef FACEIN_CLI_STACK_RULE_H
#define FACEIN_CLI_STACK_RULE_H

#include "pam_facein/cli/stack/stack.h"

enum rule_type {
    TYPE_AUTH,
    TYPE_ACCOUNT,
    TYPE_PASSWORD,
    TYPE_SESSION,
    TYPE_EVERY
};

extern const char *const rule_type_names[TYPE_EVERY];

/* Start from {.rest = the file's text}. */
struct entries {
    struct fi_span rest;
    size_t lines_read;

    /* The current entry: a line and its continuations. */
    struct fi_span raw;
    size_t line;
    char text[STACK_LINE_SIZE]; /* joined, and without comments */
    bool unreadable;            /* too long, or not text */
};

bool entries_next(struct entries *entries);

struct parsed_entry {
    enum rule_type type; /* TYPE_EVERY for Debian's "@include" */
    bool includes;       /* the file named by rule.module */
    struct stack_rule rule;
};

FI_CHECKED bool entry_parse(struct parsed_entry *parsed, const struct entries *entries,
                            struct fi_fault *fault);

/* Whether the rule runs a module such as "pam_unix.so", from whichever directory. */
bool rule_runs(const struct stack_rule *rule, const char *module);
bool rule_has_argument(const struct stack_rule *rule, const char *argument);
/* Whether libpam would find the module that a rule names. */
bool module_present(const char *module);

#endif
