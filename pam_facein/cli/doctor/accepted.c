#include "pam_facein/cli/doctor/accepted.h"

#include <string.h>

#include "common/base/escape.h"
#include "common/base/paths.h"
#include "common/system/atomic_file.h"

#define NAME "accepted"
#define PATH FI_ETC_DIRECTORY "/" NAME
#define TAG "accept1"
#define SIZE_LIMIT ((size_t)256 * 1024)
#define LOCK_WAIT_MS 5000

/* A line is the tag, an id and perhaps a comment. */
static bool parse_line(struct fi_span line, struct fi_span *id)
{
    struct fi_span word;

    return fi_span_word(&line, &word) && fi_span_is_caseless(word, TAG) &&
           fi_span_word(&line, id) && (!fi_span_word(&line, &word) || word.text[0] == '#');
}

/* The first line, as saved, that lists the id. Its text is NULL if there is none. */
static struct fi_span line_for(const struct fi_file *file, const char *wanted)
{
    struct fi_lines lines = fi_lines_over(fi_file_span(file));
    struct fi_span line;
    struct fi_span id;

    while (fi_lines_next(&lines, &line)) {
        if (parse_line(line, &id) && fi_span_is_caseless(id, wanted))
            return lines.raw;
    }
    return (struct fi_span){0};
}

static bool check_lines(const struct fi_file *file, struct fi_fault *fault)
{
    struct fi_lines lines = fi_lines_over(fi_file_span(file));
    struct fi_span line;
    struct fi_span id;

    while (fi_lines_next(&lines, &line)) {
        if (!parse_line(line, &id))
            return fi_failf(fault, FI_FILE_DAMAGED,
                            PATH ":%zu: a line is \"" TAG "\" and one finding's id", lines.number);
    }
    return true;
}

void accepted_mark(struct findings *findings)
{
    struct fi_file file = {0};
    struct fi_fault fault;

    if (fi_trusted_read(&file, PATH, SIZE_LIMIT, &fault) && check_lines(&file, &fault)) {
        for (size_t i = 0; i < findings->count; i++) {
            struct finding *const finding = &findings->items[i];
            finding->accepted =
                finding->severity != SEVERITY_FAULT && line_for(&file, finding->id).text != NULL;
        }
    } else {
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_FAULT, "accepted", NULL},
                                    "%s", fault.message),
                       "mend or delete that file as root; until then no risk counts as accepted");
    }
    fi_file_free(&file);
}

static bool open_list(struct fi_locked_directory *locked, struct fi_file *file,
                      struct fi_fault *fault)
{
    return fi_directory_lock(locked, FI_ETC_DIRECTORY, LOCK_WAIT_MS, fault) &&
           fi_trusted_read_in(file, &locked->directory, NAME, SIZE_LIMIT, fault) &&
           check_lines(file, fault);
}

bool accepted_add(const char *id, struct fi_fault *fault)
{
    struct fi_locked_directory locked;
    struct fi_file old = {0};
    char line[FINDING_ID_SIZE + sizeof TAG + 2] = "";

    fi_append(line, sizeof line, TAG " %s\n", id);
    const bool ok =
        open_list(&locked, &old, fault) &&
        (line_for(&old, id).text != NULL ||
         fi_atomic_append(&locked.directory, NAME, &old, fi_span_of(line), SIZE_LIMIT, fault));
    fi_file_free(&old);
    fi_directory_unlock(&locked);
    return ok;
}

/* Takes every line for the id out of the text in memory, and says whether there was one. */
static bool cut_lines(struct fi_file *file, const char *id)
{
    const size_t before = file->length;

    for (struct fi_span line = line_for(file, id); line.text != NULL; line = line_for(file, id)) {
        const size_t start = (size_t)(line.text - file->text);
        file->length -= line.length;
        memmove(file->text + start, line.text + line.length, file->length - start + 1);
    }
    return file->length < before;
}

bool accepted_remove(const char *id, struct fi_fault *fault)
{
    struct fi_locked_directory locked;
    struct fi_file file = {0};

    bool ok = open_list(&locked, &file, fault) &&
              (cut_lines(&file, id) ||
               fi_failf(fault, FI_BAD_INPUT, "\"%s\" is not among the accepted risks in " PATH,
                        fi_shown(id).text));
    const struct fi_span text = fi_file_span(&file);
    ok = ok && fi_atomic_write(&locked.directory, NAME, 0644, &text, 1, fault);
    fi_file_free(&file);
    fi_directory_unlock(&locked);
    return ok;
}
