/*
 * Reading files that decide who is admitted.
 *
 * Whoever can write such a file, or any directory above it, can admit anyone. So each step from
 * "/" down is opened without following links and then inspected through its descriptor: it must
 * belong to root and be writable by nobody else. A sticky directory is no exception, as anyone
 * could create the next name in it. Opening never blocks, so a FIFO fails at once.
 */
#ifndef FACEIN_SYSTEM_TRUSTED_FILE_H
#define FACEIN_SYSTEM_TRUSTED_FILE_H

#include <sys/stat.h>

#include "common/base/reason.h"
#include "common/base/text.h"

#define FI_PATH_SIZE 512

struct fi_directory {
    int fd; /* opened with O_PATH; -1 if the directory does not exist */
    char path[FI_PATH_SIZE];
};

/* A file's whole content, followed by a NUL. Start from {0}. */
struct fi_file {
    char *text; /* NULL if the file does not exist */
    size_t length;
};

enum fi_if_absent {
    FI_ABSENT_FAILS,
    FI_ABSENT_IS_EMPTY,
    FI_ABSENT_IS_CREATED, /* with mode 0755 */
};

/* The path must be absolute. Closing is safe after a failure too. */
FI_CHECKED bool fi_directory_open(struct fi_directory *directory, const char *path,
                                  enum fi_if_absent if_absent, struct fi_fault *fault);
/* The same, whoever can write the directories. It follows no link, but is not for deciding. */
FI_CHECKED bool fi_directory_open_anyones(struct fi_directory *directory, const char *path,
                                          enum fi_if_absent if_absent, struct fi_fault *fault);
void fi_directory_close(struct fi_directory *directory);

/* Checks that an open name in a directory is a regular file that only root can write. */
FI_CHECKED bool fi_trusted_check(const struct fi_directory *directory, const char *name,
                                 const struct stat *status, struct fi_fault *fault);
/* For a file that is read in pieces. One that does not exist is no failure, and gives -1. */
FI_CHECKED bool fi_trusted_open_in(int *fd, const struct fi_directory *directory, const char *name,
                                   struct fi_fault *fault);
/* A file that does not exist is no failure: see fi_file.text. */
FI_CHECKED bool fi_trusted_read_in(struct fi_file *file, const struct fi_directory *directory,
                                   const char *name, size_t limit, struct fi_fault *fault);
FI_CHECKED bool fi_trusted_read(struct fi_file *file, const char *path, size_t limit,
                                struct fi_fault *fault);

/* Reads any descriptor to its end, with no check but the limit. The name is for messages. */
FI_CHECKED bool fi_file_read(struct fi_file *file, int fd, const char *name, size_t limit,
                             struct fi_fault *fault);
struct fi_span fi_file_span(const struct fi_file *file);
void fi_file_free(struct fi_file *file);

/* "DIRECTORY/NAME", cut to fit: for messages. */
struct fi_path {
    char text[FI_PATH_SIZE];
};

struct fi_path fi_path_in(const char *directory, const char *name);

#endif
