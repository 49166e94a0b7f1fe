/* A service's auth stack as libpam would run it, with its includes and substacks laid out. */
#ifndef FACEIN_CLI_STACK_STACK_H
#define FACEIN_CLI_STACK_STACK_H

#include "common/formats/pam_control.h"
#include "common/system/trusted_file.h"

#define STACK_DIRECTORY "/etc/pam.d"
#define STACK_FILE_MAX ((size_t)256 * 1024)
#define STACK_RULES_MAX FI_STACK_RULES_MAX
#define STACK_FILES_MAX 32
#define STACK_LINE_SIZE 960 /* libpam's buffer holds 1024 bytes, and we add to a line */

enum rule_kind {
    RULE_UNKNOWN,
    RULE_SUBSTACK, /* its rules follow, one deeper; a jump counts them all as one */
    RULE_FACEIN,
    RULE_PASSWORD, /* pam_unix, pam_sss and the like */
    RULE_U2F,
    RULE_OTHER_FACTOR, /* a fingerprint reader or a smart card */
    RULE_CHECK,        /* known to take no secret */
    RULE_PERMIT,
    RULE_DENY,
    RULE_ROOTOK,
};

struct stack_rule {
    enum rule_kind kind;
    char control[256]; /* as written: a word, or pairs in brackets */
    char module[256];  /* as written; for a substack, the file's name */
    char arguments[STACK_LINE_SIZE];
    bool may_be_missing; /* written "-auth" */
    unsigned int depth;  /* of substacks */
    size_t file;         /* an index into stack.files */
    size_t line;
    size_t entry;             /* the line of the service's own file that brought it in */
    unsigned int entry_types; /* the other types of rule that the same line brings in, as bits */
    bool reached;             /* some attempt for this service can run it */
    bool absent;              /* its module is not installed; unset until a caller looks */
};

/* Start from {0}. */
struct stack {
    char service[256];
    struct stack_rule *rules;
    size_t count;
    struct fi_path *files; /* each one read, the service's own first */
    size_t file_count;
};

/*
 * Looks in /etc/pam.d, /usr/lib/pam.d and /usr/etc/pam.d, then at "other". Needs no privilege.
 * Fails with the file and line of whatever cannot be analysed. Free the stack either way.
 */
FI_CHECKED bool stack_load(struct stack *stack, const char *service, struct fi_fault *fault);
/* The same, as it would be without FaceIn's lines (with a stand-in for an absent file), or after
 * some changes. */
struct edits;
FI_CHECKED bool stack_load_original(struct stack *stack, const char *service,
                                    struct fi_fault *fault);
FI_CHECKED bool stack_load_planned(struct stack *stack, const char *service,
                                   const struct edits *planned, struct fi_fault *fault);
void stack_free(struct stack *stack);

/* The first rule of a kind that the service can reach, or NULL. */
const struct stack_rule *stack_find(const struct stack *stack, enum rule_kind kind);
/* Whether it admits somebody only with both a password and pam_u2f. */
bool stack_needs_password_and_u2f(const struct stack *stack);
bool stack_reads(const struct stack *stack, const char *path);
/* Puts the rule's file and line before the message. Returns false. */
bool stack_blame(const struct stack *stack, const struct stack_rule *rule, struct fi_fault *fault);
/* The file that a name stands for. False if there is none. */
bool stack_locate(struct fi_path *path, const char *name);

/* Whether the service has no file, and "other" has no password module to serve it with. */
bool stack_is_shut(const char *name);
/*
 * The one line that a file in /etc/pam.d would need in order to mean what its absence means. A
 * stack that is shut borrows login's rules instead, as lockers' own files do.
 */
struct fi_path stack_stand_in(const char *name);
/* Follows links, as libpam does: Fedora's system-auth is one. */
FI_CHECKED bool stack_read_file(struct fi_file *file, const char *path, struct fi_fault *fault);

/* Calls visit with the name of each file in those directories, once and in order. */
FI_CHECKED bool stack_each_name(bool (*visit)(void *context, const char *name,
                                              struct fi_fault *fault),
                                void *context, struct fi_fault *fault);

#endif
