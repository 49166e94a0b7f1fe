/* Changes to the system's files: planned first, then shown, then made one by one in order. */
#ifndef FACEIN_CLI_STACK_EDITS_H
#define FACEIN_CLI_STACK_EDITS_H

#include "common/system/atomic_file.h"

#define EDITS_MAX 256

struct edit {
    const char *directory;
    char name[64];
    mode_t mode;
    struct fi_file before; /* no text: the file does not exist */
    struct fi_file after;  /* no text: it is to be removed */
};

/* Start from {0}. */
struct edits {
    struct edit items[EDITS_MAX];
    size_t count;
};

/*
 * From now on, this process edits files even below a directory that others can write. That is for
 * taking FaceIn out: such a directory makes the module deny everyone.
 */
void edits_begin_recovery(void);

/* Reads a file that may be changed, so it must be a regular one and root's alone. */
FI_CHECKED bool edit_begin(struct edit *edit, const char *directory, const char *name,
                           mode_t mode_if_new, struct fi_fault *fault);
void edit_free(struct edit *edit);
/* Takes over the change's texts, whatever the result. One that changes nothing is left out. */
FI_CHECKED bool edits_add(struct edits *edits, struct edit *edit, struct fi_fault *fault);

const struct edit *edits_find(const struct edits *edits, const char *path);
bool edits_equal(const struct edits *a, const struct edits *b);
void edits_show(const struct edits *edits, bool with_lines);
/* Drops all but the first count. */
void edits_cut(struct edits *edits, size_t count);
void edits_free(struct edits *edits);

/* One lock covers every file that enable, disable and forget-password touch. */
FI_CHECKED bool edits_lock(struct fi_locked_directory *lock, struct fi_fault *fault);
FI_CHECKED bool edit_make(const struct edit *edit, struct fi_fault *fault);
/* Takes back the first count edits, last first, and stops at one that cannot be. */
bool edits_take_back(const struct edits *edits, size_t count);

#endif
