/* What importing a file would do, worked out with no key and no change to any file. */
#ifndef FACEIN_CLI_TOKENS_PLAN_H
#define FACEIN_CLI_TOKENS_PLAN_H

#include "pam_facein/cli/sealed/secret.h"
#include "pam_facein/cli/stack/buffer.h"

#define TOKEN_FILE_MAX ((size_t)256 * 1024)
#define PLAN_ENTRIES_MAX 100

struct entry_name {
    char text[SECRET_NAME_MAX + 1];
};

/* Start from {.path = ..., .home = ...}, both absolute. */
struct plan {
    const char *path;
    const char *home;
    bool dry_run;
    const char *line_end; /* the file's own */
    struct secret *entries[PLAN_ENTRIES_MAX];
    size_t count;
    struct secret *unused; /* the entry for tokens that no program reads, or NULL */
    bool adds;             /* the file says that it has an entry, and so adds to that */
    struct buffer rewritten;
    struct buffer notes; /* lines for the person, safe to show */
};

/* Appends a slash and outside text, with %XX for what a name may not hold. False if too long. */
FI_CHECKED bool entry_name_append(struct entry_name *name, struct fi_span part);

struct secret *plan_find(const struct plan *plan, const char *name);
/* Finds the entry or begins it. NULL on failure. */
struct secret *plan_entry(struct plan *plan, const char *name, struct fi_fault *fault);
/* Keeps a line for the rewritten file. */
void plan_keep(struct plan *plan, struct fi_span line);
/* Moves a line that no program reads to the entry unused/OWNER. */
FI_CHECKED bool plan_set_aside(struct plan *plan, const char *owner, struct fi_span line,
                               struct fi_fault *fault);
/* Does one or the other, by whether the comment seems to hold a token. */
FI_CHECKED bool plan_comment(struct plan *plan, const char *owner, struct fi_span comment,
                             struct fi_fault *fault);
void plan_free(struct plan *plan);

/* Fails with a cause that quotes nothing of the file. */
bool plan_refuse(struct fi_fault *fault, size_t line, const char *cause);
/* Puts the line's number before another function's failure. */
bool plan_failed_at(struct fi_fault *fault, size_t line);

#endif
