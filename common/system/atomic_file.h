/*
 * Changing trusted files so that a crash or a full disk leaves the old content or the new.
 *
 * Readers take no lock. Writers lock a separate file that only root can open, because any user
 * can flock a file that they can read, and so could stall every writer.
 */
#ifndef FACEIN_SYSTEM_ATOMIC_FILE_H
#define FACEIN_SYSTEM_ATOMIC_FILE_H

#include "common/system/trusted_file.h"

/* Takes an exclusive flock. If the time runs out, errno is EWOULDBLOCK. */
bool fi_lock_within(int fd, int wait_milliseconds);

struct fi_locked_directory {
    struct fi_directory directory;
    int lock;
};

/* Creates the directory if need be. Unlocking is safe after a failure too. */
FI_CHECKED bool fi_directory_lock(struct fi_locked_directory *locked, const char *path,
                                  int wait_milliseconds, struct fi_fault *fault);
void fi_directory_unlock(struct fi_locked_directory *locked);

/* Replaces a file by the parts, in order. The caller holds whichever lock covers the file. */
FI_CHECKED bool fi_atomic_write(const struct fi_directory *directory, const char *name, mode_t mode,
                                const struct fi_span *parts, size_t count, struct fi_fault *fault);
/* Rewrites a world-readable file as its old content and more lines, if that fits the limit. */
FI_CHECKED bool fi_atomic_append(const struct fi_directory *directory, const char *name,
                                 const struct fi_file *old, struct fi_span lines, size_t limit,
                                 struct fi_fault *fault);
/* Replaces a symbolic link. Its text is stored even by a process that may write no byte. */
FI_CHECKED bool fi_atomic_link(const struct fi_directory *directory, const char *name,
                               const char *text, struct fi_fault *fault);
/*
 * For a full disk, which has no room for a second copy: writes over or behind a file's bytes. What
 * was added is taken back on failure, but a crash can leave a part.
 */
FI_CHECKED bool fi_write_in_place(const struct fi_directory *directory, const char *name,
                                  size_t offset, struct fi_span text, struct fi_fault *fault);
/* A file that does not exist is no failure. */
FI_CHECKED bool fi_atomic_remove(const struct fi_directory *directory, const char *name,
                                 struct fi_fault *fault);

/*
 * Many files changed for the price of one flush. They are written to a directory beside the old
 * ones, and none is renamed into place before all are on disk. So a kill or a power cut leaves each
 * file old or new, a full disk changes none, and the next batch clears away what was left.
 */
struct fi_batch {
    struct fi_locked_directory locked;
    struct fi_directory staging;
    size_t count;
};

/* Locks the directory, creating it if need be. Ending is safe after a failure too. */
FI_CHECKED bool fi_batch_begin(struct fi_batch *batch, const char *path, int wait_milliseconds,
                               struct fi_fault *fault);
/* Stages a world-readable file, or stages it anew. Empty text stages the file's removal. */
FI_CHECKED bool fi_batch_stage(struct fi_batch *batch, const char *name, struct fi_span text,
                               struct fi_fault *fault);
FI_CHECKED bool fi_batch_commit(struct fi_batch *batch, struct fi_fault *fault);
/* Discards whatever was not committed, and unlocks. */
void fi_batch_end(struct fi_batch *batch);

/* Leaves errno set on failure. */
FI_CHECKED bool fi_write_all(int fd, struct fi_span text);

#endif
