/* From sudoers and the files that it includes to one list of statements, in sudo's order. */
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "pam_facein/cli/machine/sudoers_syntax.h"
#include "pam_facein/cli/stack/buffer.h"

#define GROWTH 256

struct reader {
    struct sudoers *sudoers;
    const char *host;
    const char *path;
    unsigned int depth;
};

static bool read_file(struct reader reader, struct fi_fault *fault);
static bool read_text(struct reader reader, struct fi_span text, struct fi_fault *fault);

static bool skip_keyword(struct fi_span *text, const char *keyword, const char *followers)
{
    struct fi_span rest = *text;

    if (!sudoers_skip(&rest, keyword) || rest.length == 0 || !strchr(followers, rest.text[0]))
        return false;
    *text = rest;
    return true;
}

static enum sudoers_kind kind_of(struct fi_span text)
{
    if (skip_keyword(&text, "Defaults", " \t:@>!"))
        return SUDOERS_DEFAULTS;
    if (skip_keyword(&text, "User_Alias", " \t"))
        return SUDOERS_USER_ALIAS;
    if (skip_keyword(&text, "Host_Alias", " \t"))
        return SUDOERS_HOST_ALIAS;
    if (skip_keyword(&text, "Runas_Alias", " \t"))
        return SUDOERS_RUNAS_ALIAS;
    if (skip_keyword(&text, "Cmnd_Alias", " \t") || skip_keyword(&text, "Cmd_Alias", " \t"))
        return SUDOERS_COMMAND_ALIAS;
    return SUDOERS_RULE;
}

static bool add_statement(struct sudoers *sudoers, struct fi_span text, struct fi_shown place,
                          struct fi_fault *fault)
{
    if (sudoers->count % GROWTH == 0) {
        void *const grown =
            reallocarray(sudoers->statements, sudoers->count + GROWTH, sizeof *sudoers->statements);
        if (grown == NULL)
            return fi_fail(fault, FI_NO_MEMORY);
        sudoers->statements = grown;
    }
    char *const copy = strndup(text.text, text.length);
    if (copy == NULL)
        return fi_fail(fault, FI_NO_MEMORY);
    sudoers->statements[sudoers->count++] = (struct sudoers_statement){kind_of(text), copy, place};
    return true;
}

static bool skip_include(struct fi_span *text, bool *is_directory)
{
    if (!sudoers_skip(text, "@") && !sudoers_skip(text, "#"))
        return false;
    if (text->length == 0 || text->text[0] != 'i')
        return false;
    *is_directory = skip_keyword(text, "includedir", " \t");
    return *is_directory || skip_keyword(text, "include", " \t");
}

/* Carried from one line of a statement to the next. */
struct joiner {
    struct buffer text;
    bool is_defaults;
    bool quoted;
    bool in_commands; /* past a rule's "=", where quotes are plain text */
};

/* Adds a line up to its comment, and returns whether the statement goes on. "#1000" is an id. */
static bool join_line(struct joiner *joiner, struct fi_span line)
{
    bool goes_on = false;
    size_t end = 0;

    for (; end < line.length; end++) {
        const char letter = line.text[end];
        const bool is_last = end + 1 == line.length;

        goes_on = letter == '\\' && is_last;
        if (goes_on || (letter == '#' && !joiner->quoted &&
                        (is_last || !isdigit((unsigned char)line.text[end + 1]))))
            break;
        if (letter == '\\')
            end++;
        else if (letter == '"' && !joiner->in_commands)
            joiner->quoted = !joiner->quoted;
        else if (letter == '=' && !joiner->quoted && !joiner->is_defaults)
            joiner->in_commands = true;
    }
    buffer_add(&joiner->text, (struct fi_span){line.text, end});
    if (goes_on && !joiner->quoted)
        buffer_add(&joiner->text, fi_span_of(" "));
    return goes_on;
}

static struct fi_span take_line(struct fi_span *rest, size_t *number)
{
    struct fi_span line;

    fi_span_split(rest, '\n', &line);
    ++*number;
    return line;
}

static bool take_statement(struct fi_span *rest, size_t *number, struct fi_file *statement,
                           struct fi_fault *fault)
{
    struct fi_span line = fi_span_trim_end(take_line(rest, number));
    struct fi_span ahead = line;
    struct joiner joiner = {.is_defaults = kind_of(fi_span_trim(line)) == SUDOERS_DEFAULTS};
    bool is_directory;

    /* The old spelling of an include looks like a comment, and is one if it is indented. */
    if (skip_include(&ahead, &is_directory) && fi_span_skip_caseless(&line, "#"))
        buffer_add(&joiner.text, fi_span_of("@"));
    while (join_line(&joiner, line) && rest->length > 0)
        line = fi_span_trim(take_line(rest, number));
    return buffer_finish(&joiner.text, statement, fault);
}

/* A relative path starts from the directory of the file that names it. */
static bool resolve(struct fi_path *path, struct reader reader, struct fi_span written,
                    struct fi_fault *fault)
{
    const char *const slash = strrchr(reader.path, '/');
    char name[FI_PATH_SIZE];
    bool fits = sudoers_unquote(fi_span_trim(written), name, sizeof name);

    *path = (struct fi_path){""};
    if (name[0] != '/' && slash != NULL)
        fi_append(path->text, sizeof path->text, "%.*s/", (int)(slash - reader.path), reader.path);
    for (const char *at = name; fits && *at != '\0'; at++) {
        const bool is_host = at[0] == '%' && at[1] == 'h';

        fits = fi_append(path->text, sizeof path->text, "%.*s",
                         is_host ? (int)strcspn(reader.host, ".") : 1, is_host ? reader.host : at);
        at += is_host;
    }
    return fits || fi_failf(fault, FI_BAD_INPUT, "%s includes a path of %d bytes or more",
                            fi_shown(reader.path).text, FI_PATH_SIZE);
}

static int is_included(const struct dirent *entry)
{
    return strchr(entry->d_name, '.') == NULL && entry->d_name[strlen(entry->d_name) - 1] != '~';
}

static int by_bytes(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

/* sudo passes over what others can write, but versions differ on the details. */
static bool is_roots_alone(const char *path, const struct stat *status, struct fi_fault *fault)
{
    return (status->st_uid == 0 && (status->st_mode & S_IWOTH) == 0 &&
            ((status->st_mode & S_IWGRP) == 0 || status->st_gid == 0)) ||
           fi_failf(fault, FI_FILE_UNSAFE, "%s can be written by others than root",
                    fi_shown(path).text);
}

static const struct sudoers_planned *planned_in(struct reader reader)
{
    const struct sudoers_planned *const planned = reader.sudoers->planned;
    struct stat one;
    struct stat other;

    if (planned == NULL || strcmp(reader.path, planned->directory) == 0)
        return planned;
    return stat(reader.path, &one) == 0 && stat(planned->directory, &other) == 0 &&
                   one.st_dev == other.st_dev && one.st_ino == other.st_ino
               ? planned
               : NULL;
}

// NOLINTNEXTLINE(misc-no-recursion): read_file bounds the depth
static bool read_planned(struct reader reader, struct fi_fault *fault)
{
    const struct sudoers_planned *const planned = reader.sudoers->planned;
    const struct fi_path path = fi_path_in(planned->directory, planned->name);

    reader.path = path.text;
    return read_text(reader, planned->text, fault);
}

// NOLINTNEXTLINE(misc-no-recursion): read_file bounds the depth
static bool read_directory(struct reader reader, struct fi_fault *fault)
{
    const struct sudoers_planned *pending = planned_in(reader);
    struct dirent **entries = NULL;
    struct stat status;
    const int count = stat(reader.path, &status) == 0
                          ? scandir(reader.path, &entries, is_included, by_bytes)
                          : -1;

    if (count < 0 && errno != ENOENT)
        return fi_fail_errno(fault, FI_FILE_UNREADABLE, "cannot list %s",
                             fi_shown(reader.path).text);
    bool ok = count < 0 || is_roots_alone(reader.path, &status, fault);
    for (int i = 0; i < count; i++) {
        const struct fi_path path = fi_path_in(reader.path, entries[i]->d_name);
        const int order = pending != NULL ? strcmp(entries[i]->d_name, pending->name) : -1;
        struct reader inner = reader;

        inner.path = path.text;
        if (order >= 0) {
            ok = ok && read_planned(reader, fault);
            pending = NULL;
        }
        if (order != 0 && (stat(path.text, &status) != 0 || S_ISREG(status.st_mode)))
            ok = ok && read_file(inner, fault);
        free(entries[i]);
    }
    free(entries);
    return ok && (pending == NULL || read_planned(reader, fault));
}

static struct fi_shown place_of(const char *path, size_t line)
{
    struct fi_shown place;

    fi_escape(place.text, sizeof place.text - sizeof ":9999999", fi_span_of(path), "");
    fi_append(place.text, sizeof place.text, ":%zu", line);
    return place;
}

// NOLINTNEXTLINE(misc-no-recursion): read_file bounds the depth
static bool read_statement(struct reader reader, struct fi_span text, size_t line,
                           struct fi_fault *fault)
{
    struct fi_span rest = text;
    struct fi_path path;
    bool is_directory = false;

    if (text.length == 0)
        return true;
    if (text.text[0] != '@')
        return add_statement(reader.sudoers, text, place_of(reader.path, line), fault);
    if (!skip_include(&rest, &is_directory))
        return fi_failf(fault, FI_BAD_INPUT, "%s: cannot follow %s",
                        place_of(reader.path, line).text, fi_shown_span(text).text);
    if (!resolve(&path, reader, rest, fault))
        return false;
    reader.path = path.text;
    reader.depth++;
    return is_directory ? read_directory(reader, fault) : read_file(reader, fault);
}

static bool fetch(struct fi_file *file, const char *path, struct fi_fault *fault)
{
    const struct fi_shown name = fi_shown(path);
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat status;

    if (fd < 0)
        return fi_fail_errno(fault, FI_FILE_UNREADABLE, "cannot open %s", name.text);
    const bool ok = ((fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) ||
                     fi_failf(fault, FI_FILE_UNREADABLE, "%s is not a regular file", name.text)) &&
                    is_roots_alone(path, &status, fault) &&
                    fi_file_read(file, fd, name.text, SUDOERS_BYTES_MAX, fault);
    close(fd);
    return ok && (strlen(file->text) == file->length ||
                  fi_failf(fault, FI_FILE_DAMAGED, "%s is not text", name.text));
}

static bool is_within_limits(struct reader reader, size_t bytes, struct fi_fault *fault)
{
    reader.sudoers->bytes += bytes;
    if (reader.depth > SUDOERS_DEPTH_MAX)
        return fi_failf(fault, FI_BAD_INPUT, "%s is included more than %d levels deep",
                        fi_shown(reader.path).text, SUDOERS_DEPTH_MAX);
    return (++reader.sudoers->files <= SUDOERS_FILES_MAX &&
            reader.sudoers->bytes <= SUDOERS_BYTES_MAX) ||
           fi_failf(fault, FI_BAD_INPUT, "with %s, sudoers has more than %d files or %zu bytes",
                    fi_shown(reader.path).text, SUDOERS_FILES_MAX, SUDOERS_BYTES_MAX);
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded
static bool read_text(struct reader reader, struct fi_span text, struct fi_fault *fault)
{
    bool ok = is_within_limits(reader, text.length, fault);
    struct fi_span rest = text;
    size_t lines_read = 0;

    while (ok && rest.length > 0) {
        const size_t line = lines_read + 1;
        struct fi_file statement = {0};

        ok = take_statement(&rest, &lines_read, &statement, fault) &&
             read_statement(reader, fi_span_trim(fi_file_span(&statement)), line, fault);
        fi_file_free(&statement);
    }
    return ok;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded
static bool read_file(struct reader reader, struct fi_fault *fault)
{
    struct fi_file file = {0};
    const bool ok =
        fetch(&file, reader.path, fault) && read_text(reader, fi_file_span(&file), fault);

    fi_file_free(&file);
    return ok;
}

bool sudoers_read(struct sudoers *sudoers, const char *path, const char *host,
                  struct fi_fault *fault)
{
    return read_file((struct reader){sudoers, host, path, 0}, fault);
}

static bool holds(struct fi_span line, const char *words)
{
    return memmem(line.text, line.length, words, strlen(words)) != NULL;
}

/* Headings start at the margin, rules and settings are indented, and long ones are wrapped. */
static bool translate_line(struct buffer *out, struct fi_span line, bool *concluded,
                           struct fi_fault *fault)
{
    const struct fi_span text = fi_span_trim(line);

    if (fi_span_skip_caseless(&line, "    (") && *concluded)
        buffer_print(out, "\nALL ALL = %.*s", (int)text.length, text.text);
    else if (fi_span_skip_caseless(&line, "    Defaults"))
        buffer_print(out, "\n%.*s", (int)text.length, text.text);
    else if (text.length == 0 || text.text != line.text)
        buffer_print(out, " %.*s", (int)text.length, text.text);
    else if (holds(line, "Matching Defaults entries for "))
        buffer_print(out, "\nDefaults");
    else if (holds(line, " may run the following ") || holds(line, " is not allowed to run sudo"))
        *concluded = true;
    else if (!holds(line, "-specific defaults for ") && !holds(line, "unable to resolve host"))
        return fi_failf(fault, FI_BAD_INPUT, "'sudo -l' says: %s", fi_shown_span(text).text);
    return true;
}

bool sudoers_read_listing(struct sudoers *sudoers, struct fi_span listing, struct fi_fault *fault)
{
    struct buffer out = {0};
    struct fi_file translated = {0};
    struct fi_span line;
    bool concluded = false;
    bool ok = true;

    while (ok && span_take_line(&listing, &line))
        ok = translate_line(&out, line, &concluded, fault);
    ok = buffer_finish(&out, &translated, fault) && ok &&
         (concluded || fi_failf(fault, FI_BAD_INPUT, "'sudo -l' does not list the user's rules"));
    for (struct fi_lines lines = fi_lines_over(fi_file_span(&translated));
         ok && fi_lines_next(&lines, &line);)
        ok = add_statement(sudoers, line, fi_shown("the rules that 'sudo -l' lists"), fault);
    fi_file_free(&translated);
    return ok;
}

void sudoers_free(struct sudoers *sudoers)
{
    for (size_t i = 0; i < sudoers->count; i++)
        free(sudoers->statements[i].text);
    free(sudoers->statements);
    *sudoers = (struct sudoers){0};
}
