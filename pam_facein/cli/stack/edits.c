#include "pam_facein/cli/stack/edits.h"

#include <stdio.h>
#include <string.h>

#include "common/base/escape.h"
#include "common/base/paths.h"
#include "pam_facein/cli/stack/buffer.h"
#include "pam_facein/cli/stack/stack.h"

#define LOCK_WAIT_MS 60000

static bool (*open_directory)(struct fi_directory *directory, const char *path,
                              enum fi_if_absent if_absent,
                              struct fi_fault *fault) = fi_directory_open;

void edits_begin_recovery(void)
{
    open_directory = fi_directory_open_anyones;
}

bool edit_begin(struct edit *edit, const char *directory, const char *name, mode_t mode_if_new,
                struct fi_fault *fault)
{
    const struct fi_path path = fi_path_in(directory, name);
    struct fi_directory parent;
    struct stat status;

    *edit = (struct edit){.directory = directory, .mode = mode_if_new};
    fi_append(edit->name, sizeof edit->name, "%s", name);
    if (lstat(path.text, &status) == 0)
        edit->mode = status.st_mode & 0777;
    const bool ok = open_directory(&parent, directory, FI_ABSENT_IS_EMPTY, fault) &&
                    fi_trusted_read_in(&edit->before, &parent, name, STACK_FILE_MAX, fault);
    fi_directory_close(&parent);
    return ok;
}

void edit_free(struct edit *edit)
{
    fi_file_free(&edit->before);
    fi_file_free(&edit->after);
}

static bool same_file(const struct fi_file *a, const struct fi_file *b)
{
    return (a->text == NULL) == (b->text == NULL) && span_equal(fi_file_span(a), fi_file_span(b));
}

bool edits_add(struct edits *edits, struct edit *edit, struct fi_fault *fault)
{
    const bool needed = !same_file(&edit->before, &edit->after);

    if (!needed || edits->count == EDITS_MAX) {
        edit_free(edit);
        return !needed || fi_failf(fault, FI_BAD_INPUT, "too many files; name fewer services");
    }
    edits->items[edits->count++] = *edit;
    edit->before = edit->after = (struct fi_file){0};
    return true;
}

const struct edit *edits_find(const struct edits *edits, const char *path)
{
    for (size_t i = 0; edits != NULL && i < edits->count; i++) {
        const struct edit *const edit = &edits->items[i];

        if (strcmp(fi_path_in(edit->directory, edit->name).text, path) == 0)
            return edit;
    }
    return NULL;
}

bool edits_equal(const struct edits *a, const struct edits *b)
{
    for (size_t i = 0; i < a->count && i < b->count; i++) {
        if (strcmp(a->items[i].name, b->items[i].name) != 0 ||
            !same_file(&a->items[i].after, &b->items[i].after))
            return false;
    }
    return a->count == b->count;
}

static void show_line(char sign, struct fi_span line)
{
    struct fi_span piece;

    printf("  %c", sign);
    line = fi_span_trim(line);
    while (line.length > 0) {
        char shown[4 * STACK_LINE_SIZE];

        fi_span_split(&line, '\t', &piece);
        if (fi_printable(piece)) {
            printf(" %.*s", (int)piece.length, piece.text);
        } else {
            fi_escape(shown, sizeof shown, piece, "");
            printf(" %s", shown);
        }
    }
    putchar('\n');
}

static bool holds_line(struct fi_span text, struct fi_span wanted)
{
    struct fi_span line;

    while (span_take_line(&text, &line)) {
        if (span_equal(line, wanted))
            return true;
    }
    return false;
}

/* A plain difference: good enough for files in which a block comes or goes. */
static void show_difference(struct fi_span before, struct fi_span after)
{
    struct fi_span old_line;
    struct fi_span new_line;

    while (span_take_line(&before, &old_line)) {
        if (!holds_line(after, old_line)) {
            show_line('-', old_line);
            continue;
        }
        while (span_take_line(&after, &new_line) && !span_equal(new_line, old_line))
            show_line('+', new_line);
    }
    while (span_take_line(&after, &new_line))
        show_line('+', new_line);
}

void edits_show(const struct edits *edits, bool with_lines)
{
    for (size_t i = 0; i < edits->count; i++) {
        const struct edit *const edit = &edits->items[i];
        const char *const verb = edit->after.text == NULL ? "Remove" : "Change";

        printf("%s %s/%s%s\n", edit->before.text == NULL ? "Create" : verb, edit->directory,
               edit->name, with_lines ? ":" : "");
        if (with_lines)
            show_difference(fi_file_span(&edit->before), fi_file_span(&edit->after));
    }
}

void edits_cut(struct edits *edits, size_t count)
{
    while (edits->count > count)
        edit_free(&edits->items[--edits->count]);
}

void edits_free(struct edits *edits)
{
    edits_cut(edits, 0);
}

bool edits_lock(struct fi_locked_directory *lock, struct fi_fault *fault)
{
    return fi_directory_lock(lock, FI_ETC_DIRECTORY, LOCK_WAIT_MS, fault);
}

static bool put(const struct edit *edit, const struct fi_file *content, struct fi_fault *fault)
{
    const struct fi_span text = fi_file_span(content);
    struct fi_directory directory;

    const bool ok = open_directory(&directory, edit->directory, FI_ABSENT_IS_CREATED, fault) &&
                    (content->text != NULL
                         ? fi_atomic_write(&directory, edit->name, edit->mode, &text, 1, fault)
                         : fi_atomic_remove(&directory, edit->name, fault));
    fi_directory_close(&directory);
    return ok;
}

bool edit_make(const struct edit *edit, struct fi_fault *fault)
{
    return put(edit, &edit->after, fault);
}

bool edits_take_back(const struct edits *edits, size_t count)
{
    struct fi_fault ignored;

    for (; count > 0; count--) {
        if (!put(&edits->items[count - 1], &edits->items[count - 1].before, &ignored))
            return false;
    }
    return true;
}
