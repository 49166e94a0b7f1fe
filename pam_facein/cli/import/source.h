/*
 * A file of credentials that root was asked to read, and who else could have written it.
 *
 * The path is walked one step at a time. A link is followed only if root alone could have made it,
 * and only regular files are opened, so a user can neither point root at a secret nor make it wait.
 */
#ifndef FACEIN_CLI_IMPORT_SOURCE_H
#define FACEIN_CLI_IMPORT_SOURCE_H

#include <stdio.h>

#include "common/base/escape.h"
#include "common/system/trusted_file.h"

#define SOURCE_LINE_MAX ((size_t)256 * 1024)
#define SOURCE_MAX ((off_t)256 * 1024 * 1024)
#define SOURCE_OF_USER_MAX ((off_t)1024 * 1024)

/* Who but root can change a file, or a directory above it. */
struct writers {
    uid_t owner;  /* 0 if all belongs to root */
    bool several; /* parts belong to different users */
    bool shared;  /* a group or everyone may write */
    bool everyone;
};

struct source {
    struct fi_shown name;
    struct writers writers;
    /* Opened by another program, which may have followed a user's link or copied a user's file. */
    bool second_hand;
    struct stat status;
    int fd;

    /* Lines are read through a window, so that memory does not grow with the file. */
    char *window;
    off_t offset;          /* of the first byte that lines does not cover */
    struct fi_lines lines; /* its number and raw describe the current line */
    bool has_lf;
    size_t bare_cr_line; /* the first with a CR inside, or 0 */
    bool failed;
    struct fi_fault fault; /* if failed */
};

bool writers_root_alone(const struct writers *writers);
/* Opens with O_PATH. */
FI_CHECKED bool source_locate(int *fd, struct stat *status, struct writers *writers,
                              const char *path, struct fi_fault *fault);

/* The path "-" is standard input. Closing is safe after a failure too. */
FI_CHECKED bool source_open(struct source *source, const char *path, struct fi_fault *fault);
void source_close(struct source *source);

/* As fi_lines_next. After the last line, source_finished tells the end from a failure. */
bool source_next(struct source *source, struct fi_span *line);
FI_CHECKED bool source_finished(const struct source *source, struct fi_fault *fault);
void source_rewind(struct source *source);
/* How much of the file precedes the next line. */
int source_percent(const struct source *source);

/* A file with no name, for what should not be kept in memory. -1 on failure. */
int scratch_file(struct fi_fault *fault);

#endif
