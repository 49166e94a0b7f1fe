#include "pam_facein/cli/import/source.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/system/atomic_file.h"
#include "pam_facein/cli/machine/home.h"

int scratch_file(struct fi_fault *fault)
{
    FILE *const file = tmpfile();
    const int fd = file != NULL ? fcntl(fileno(file), F_DUPFD_CLOEXEC, 0) : -1;

    if (fd < 0)
        fi_fail_errno(fault, FI_FILE_UNWRITABLE, "cannot make a temporary file in /tmp");
    if (file != NULL)
        fclose(file);
    return fd;
}

static bool cannot_read(const struct source *source, struct fi_fault *fault)
{
    return fi_fail_errno(fault, FI_FILE_UNREADABLE, "cannot read %s", source->name.text);
}

static bool within_limit(const struct source *source, struct fi_fault *fault)
{
    const bool roots = writers_root_alone(&source->writers);
    const off_t limit = roots ? SOURCE_MAX : SOURCE_OF_USER_MAX;

    return source->status.st_size <= limit ||
           fi_failf(fault, FI_BAD_INPUT, "%s is larger than the limit of %d MiB%s; split it",
                    source->name.text, (int)(limit / 1024 / 1024),
                    roots ? "" : " for a file that a user can write");
}

/* A stream is copied, since files are read more than once. */
static bool open_stream(struct source *source, int stream, struct fi_fault *fault)
{
    struct stat *const status = &source->status;

    if (fstat(stream, status) != 0)
        return cannot_read(source, fault);
    /* A pipe belongs to whoever made it, and what is typed comes from whoever runs us. */
    source->second_hand = !isatty(stream);
    source->writers.owner = source->second_hand ? status->st_uid : 0;
    /* A mode lets others in only if there is a name to open: a memfd's is always 0777. */
    const bool named =
        (S_ISREG(status->st_mode) || S_ISFIFO(status->st_mode)) && status->st_nlink > 0;
    source->writers.shared = named && (status->st_mode & (S_IWGRP | S_IWOTH));
    source->writers.everyone = source->writers.shared && (status->st_mode & S_IWOTH);
    if (!source->second_hand)
        fputs("Paste the lines, then press Enter and Ctrl-D.\n", stderr);
    source->fd = scratch_file(fault);
    for (status->st_size = 0; source->fd >= 0 && within_limit(source, fault);) {
        const ssize_t got = read(stream, source->window, SOURCE_LINE_MAX);

        if (got <= 0)
            return got == 0 || cannot_read(source, fault);
        if (!fi_write_all(source->fd, (struct fi_span){source->window, (size_t)got}))
            return fi_fail_errno(fault, FI_FILE_UNWRITABLE,
                                 "cannot write a temporary file in /tmp");
        status->st_size += got;
    }
    return false;
}

static bool open_path(struct source *source, const char *path, struct fi_fault *fault)
{
    struct stat opened;
    int located = -1;

    if (!source_locate(&located, &source->status, &source->writers, path, fault))
        return false;
    bool ok =
        S_ISREG(source->status.st_mode) ||
        fi_failf(fault, FI_FILE_UNSAFE,
                 "%s is not a regular file; name one, or - for standard input", source->name.text);
    if (ok) {
        /* A user's path may lead elsewhere by now. Root's cannot, and a chroot may lack /proc. */
        char again[32] = "";

        fi_append(again, sizeof again, "/proc/self/fd/%d", located);
        const bool fixed = writers_root_alone(&source->writers);
        source->fd = home_open(AT_FDCWD, fixed ? path : again,
                               O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, source->writers.owner);
        ok = (source->fd >= 0 && fstat(source->fd, &opened) == 0) || cannot_read(source, fault);
        if (ok)
            source->status = opened;
    }
    close(located);
    return ok && within_limit(source, fault);
}

bool source_open(struct source *source, const char *path, struct fi_fault *fault)
{
    const bool is_stdin = strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0;
    struct fi_span rest = fi_span_of(path);
    uint64_t stream = STDIN_FILENO;

    *source = (struct source){.name = fi_shown(is_stdin ? "standard input" : path), .fd = -1};
    source->window = malloc(SOURCE_LINE_MAX);
    if (source->window == NULL)
        return fi_fail(fault, FI_NO_MEMORY);
    if (is_stdin ||
        (fi_span_skip_caseless(&rest, "/dev/fd/") && fi_span_number(rest, INT_MAX, &stream)))
        return open_stream(source, (int)stream, fault);
    return open_path(source, path, fault);
}

void source_close(struct source *source)
{
    if (source->fd >= 0)
        close(source->fd);
    free(source->window);
    source->fd = -1;
    source->window = NULL;
}

/* How much of a full window is whole lines. A last CR may be half of a CR LF. */
static size_t whole_lines(const char *window, size_t length)
{
    const char *end = memrchr(window, '\n', length);

    if (end == NULL)
        end = memrchr(window, '\r', length - 1);
    return end != NULL ? (size_t)(end - window) + 1 : 0;
}

static bool is_utf16(const char *text, size_t length)
{
    return length >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0);
}

/*
 * pam_u2f, sshd and diff see one line where a bare CR makes us see two. So in a file that has LFs,
 * whoever supplied one line could hide another in it, under any name or behind a comment.
 */
static bool endings_agree(struct source *source, struct fi_span text, struct fi_fault *fault)
{
    const bool continues = source->offset < source->status.st_size;

    for (size_t number = source->lines.number + 1; text.length > 0; number++) {
        struct fi_span line;
        const bool ended = fi_span_split(&text, '\n', &line);

        if (ended || !continues)
            line = fi_span_trim_end(line);
        source->has_lf |= ended;
        if (source->bare_cr_line == 0 && memchr(line.text, '\r', line.length) != NULL)
            source->bare_cr_line = number;
    }
    return !source->has_lf || source->bare_cr_line == 0 ||
           fi_failf(fault, FI_BAD_INPUT,
                    "%s:%zu: a carriage return inside the line may hide another; check the line "
                    "with 'cat -v', and mend it",
                    source->name.text, source->bare_cr_line);
}

static bool move_window(struct source *source, struct fi_fault *fault)
{
    const size_t left = (size_t)(source->status.st_size - source->offset);
    size_t length = left < SOURCE_LINE_MAX ? left : SOURCE_LINE_MAX;
    const ssize_t got = pread(source->fd, source->window, length, source->offset);

    if (got < 0)
        return cannot_read(source, fault);
    if ((size_t)got != length)
        return fi_failf(fault, FI_FILE_UNREADABLE, "%s changed while it was read; try again",
                        source->name.text);
    if (source->offset == 0 && is_utf16(source->window, length))
        return fi_failf(fault, FI_BAD_INPUT, "%s is UTF-16; save it as UTF-8", source->name.text);
    if (length < left)
        length = whole_lines(source->window, length);
    if (length == 0)
        return fi_failf(fault, FI_BAD_INPUT,
                        "%s:%zu: the line passes the limit of %zu KiB; is this the right file?",
                        source->name.text, source->lines.number + 1, SOURCE_LINE_MAX / 1024);
    source->offset += (off_t)length;
    if (!endings_agree(source, (struct fi_span){source->window, length}, fault))
        return false;
    source->lines.rest = (struct fi_span){source->window, length};
    return true;
}

bool source_next(struct source *source, struct fi_span *line)
{
    while (!fi_lines_next(&source->lines, line)) {
        if (source->failed || source->offset == source->status.st_size)
            return false;
        source->failed = !move_window(source, &source->fault);
    }
    return true;
}

bool source_finished(const struct source *source, struct fi_fault *fault)
{
    if (source->failed)
        *fault = source->fault;
    return !source->failed;
}

void source_rewind(struct source *source)
{
    source->offset = 0;
    source->lines = (struct fi_lines){0};
}

int source_percent(const struct source *source)
{
    const off_t done = source->offset - (off_t)source->lines.rest.length;
    return source->status.st_size > 0 ? (int)(100 * done / source->status.st_size) : 100;
}
