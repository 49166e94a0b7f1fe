/*
 * The one reader of sudoers: what sudo or sudo-rs will do for a user, and which line says so.
 *
 * It does not check the syntax, which is visudo's job. Whatever it cannot judge, such as a
 * netgroup or a file that it cannot read, makes the answer unknown.
 */
#ifndef FACEIN_CLI_MACHINE_SUDOERS_H
#define FACEIN_CLI_MACHINE_SUDOERS_H

#include "common/base/escape.h"
#include "pam_facein/cli/machine/program.h"

#define SUDOERS_BYTES_MAX ((size_t)4 * 1024 * 1024) /* of all files together */
#define SUDOERS_FILES_MAX 10000
#define SUDOERS_DEPTH_MAX 32 /* of includes, and of aliases */

enum sudoers_kind {
    SUDOERS_RULE,
    SUDOERS_DEFAULTS,
    SUDOERS_USER_ALIAS,
    SUDOERS_HOST_ALIAS,
    SUDOERS_RUNAS_ALIAS,
    SUDOERS_COMMAND_ALIAS,
};

/* A line with its continuations joined and its comment removed. */
struct sudoers_statement {
    enum sudoers_kind kind;
    char *text;
    struct fi_shown place; /* FILE:LINE */
};

/* A file of an included directory, as it is about to be. */
struct sudoers_planned {
    const char *directory;
    const char *name;
    struct fi_span text;
};

/* Start from {0}. */
struct sudoers {
    const struct sudoers_planned *planned; /* may be set before reading */
    struct sudoers_statement *statements;
    size_t count;
    size_t bytes;
    size_t files;
};

/* sudoers_read.c. The host's name stands for %h in an include. Free the result either way. */
FI_CHECKED bool sudoers_read(struct sudoers *sudoers, const char *path, const char *host,
                             struct fi_fault *fault);
/* Reads the output of 'sudo -l -U USER', as statements that apply to everyone. */
FI_CHECKED bool sudoers_read_listing(struct sudoers *sudoers, struct fi_span listing,
                                     struct fi_fault *fault);
void sudoers_free(struct sudoers *sudoers);

struct sudoers_group {
    gid_t id;
    char name[256];
};

/* Who runs sudo, and where. */
struct sudoers_caller {
    const char *name;
    uid_t uid;
    const struct sudoers_group *groups;
    size_t group_count;
    const char *host;
    bool is_sudo_rs; /* which, unlike sudo, matches names exactly */
};

/* One setting of a Defaults line. */
struct sudoers_value {
    bool set; /* otherwise sudo's built-in value applies */
    bool negated;
    char text[256]; /* what follows "=", without its quotes */
};

/* Asks whether a setting has some kind of value for at least one command or target user. */
struct sudoers_question {
    const char *setting;
    bool (*holds)(const struct sudoers_value *value);
};

/* All its text but the value is safe to show. */
struct sudoers_verdict {
    enum answer answer;
    struct sudoers_value value; /* after a question's yes */
    struct fi_shown place;      /* after a yes; empty for a built-in value */
    struct fi_shown statement;  /* likewise */
    struct fi_fault doubt;      /* why it is unknown */
};

/* sudoers_judge.c */
struct sudoers_verdict sudoers_ask(const struct sudoers *sudoers,
                                   const struct sudoers_caller *caller,
                                   const struct sudoers_question *question);
/* Whether some rule lets the caller run a command; if unasked, one that is tagged NOPASSWD. */
struct sudoers_verdict sudoers_grants(const struct sudoers *sudoers,
                                      const struct sudoers_caller *caller, bool unasked);
/* Whether some rule lets the caller run ALL as root. */
struct sudoers_verdict sudoers_grants_all(const struct sudoers *sudoers,
                                          const struct sudoers_caller *caller);

#endif
