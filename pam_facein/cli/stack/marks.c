#include "pam_facein/cli/stack/marks.h"

#include <stddef.h>
#include <string.h>

#include "common/base/escape.h"

#define VERSION "1"
#define BEGIN "# BEGIN facein v"
#define END "# END facein"
#define WAS "# facein-was: "
#define WAS_UNENDED "# facein-was-unended: " /* a last line that had no LF */

static const struct {
    const char *word;
    size_t offset;
} flags[] = {
    {"only", offsetof(struct marks, mode.only)},
    {"touch", offsetof(struct marks, mode.touch)},
    {"empty-enter", offsetof(struct marks, mode.empty_enter)},
    {"replace-u2f", offsetof(struct marks, mode.replace_u2f)},
    {"shown", offsetof(struct marks, mode.shown)},
    {"blind", offsetof(struct marks, mode.blind)},
    {"allow-sk", offsetof(struct marks, mode.allow_sk)},
    {"no-password", offsetof(struct marks, no_password)},
    {"created", offsetof(struct marks, created)},
};

struct stripping {
    struct buffer out;
    struct marks *marks;
    bool in_block;
    bool replaced_seen;    /* in this block */
    size_t unended_length; /* of the output, just after an unended line */
};

struct mode_flags mode_flags(struct service_mode mode)
{
    struct mode_flags result = {""};

    fi_append(result.text, sizeof result.text, "%s%s%s%s%s", mode.only ? " --only" : "",
              mode.allow_sk ? " --allow-sk" : "", mode.touch ? " --touch" : "",
              mode.empty_enter ? " --empty-enter" : "", mode.replace_u2f ? " --replace-u2f" : "");
    return result;
}

void marks_begin(struct buffer *out, const struct marks *marks, const char *service,
                 struct fi_span replaced)
{
    struct fi_span line;

    buffer_print(out, BEGIN VERSION);
    for (size_t i = 0; i < FI_COUNT(flags); i++) {
        if (*(const bool *)((const char *)marks + flags[i].offset))
            buffer_print(out, " %s", flags[i].word);
    }
    buffer_print(out, "\n" MARK_NOTE "to undo this block, run 'facein disable %s'\n", service);
    while (span_take_line(&replaced, &line)) {
        const bool ended = line.text[line.length - 1] == '\n';

        buffer_add(out, fi_span_of(ended ? WAS : WAS_UNENDED));
        buffer_add(out, line);
        buffer_add(out, fi_span_of(ended ? "" : "\n"));
    }
}

void marks_end(struct buffer *out)
{
    buffer_print(out, END "\n");
}

bool marks_seen(struct fi_span text, const char *service)
{
    char note[128] = "";

    if (service == NULL)
        return span_holds(text, BEGIN) || span_holds(text, WAS) || span_holds(text, MARK_ADDED);
    fi_append(note, sizeof note, "'facein disable %s'", service);
    return span_holds(text, note);
}

static bool read_heading(struct marks *marks, struct fi_span rest, struct fi_fault *fault)
{
    struct fi_span word;

    if (!fi_span_word(&rest, &word) || !fi_span_is_caseless(word, VERSION))
        return fi_failf(fault, FI_FILE_DAMAGED,
                        "a later release of FaceIn wrote this block; use that one, or undo it by "
                        "hand as facein-enable(1) shows");
    while (fi_span_word(&rest, &word)) {
        for (size_t i = 0; i < FI_COUNT(flags); i++) {
            if (fi_span_is_caseless(word, flags[i].word))
                *(bool *)((char *)marks + flags[i].offset) = true;
        }
    }
    return true;
}

static bool is_added(struct fi_span line)
{
    const size_t length = strlen(MARK_ADDED);
    return line.length >= length &&
           fi_span_is_caseless((struct fi_span){line.text + line.length - length, length},
                               MARK_ADDED);
}

static bool strip_line(struct stripping *stripping, struct fi_span line, struct fi_fault *fault)
{
    struct fi_span trimmed = fi_span_trim(line);
    struct fi_span rest = {trimmed.text, line.length - (size_t)(trimmed.text - line.text)};
    const bool unended = fi_span_skip_caseless(&rest, WAS_UNENDED);

    if (unended || fi_span_skip_caseless(&rest, WAS)) {
        buffer_add(&stripping->out, rest);
        stripping->marks->present = stripping->in_block = stripping->replaced_seen = true;
        if (unended)
            stripping->unended_length = stripping->out.content.length;
    } else if (fi_span_skip_caseless(&trimmed, BEGIN)) {
        stripping->marks->present = stripping->in_block = true;
        stripping->replaced_seen = false;
        return read_heading(stripping->marks, trimmed, fault);
    } else if (is_added(trimmed)) {
        /* Removing our lines with nothing to put back could leave a stack that admits anyone. */
        return stripping->replaced_seen ||
               fi_failf(fault, FI_FILE_DAMAGED,
                        "the \"" WAS "\" line that held the original is gone; put the original in "
                        "place of the block by hand (on Debian it is \"@include common-auth\")");
    } else if (stripping->in_block && fi_span_is_caseless(trimmed, END)) {
        stripping->in_block = false;
    } else if (!stripping->in_block || stripping->replaced_seen ||
               !fi_span_skip_caseless(&trimmed, MARK_NOTE)) {
        /* Our notes stand at the head of a block; a comment like them elsewhere is the owner's. */
        buffer_add(&stripping->out, line);
    }
    return true;
}

bool marks_strip(struct fi_file *original, struct marks *marks, struct fi_span text,
                 const char *path, struct fi_fault *fault)
{
    struct stripping stripping = {.marks = marks};
    struct fi_span rest = text;
    struct fi_span line;

    *marks = (struct marks){0};
    *original = (struct fi_file){0};
    for (size_t number = 1; span_take_line(&rest, &line); number++) {
        if (!strip_line(&stripping, line, fault)) {
            fi_file_free(&stripping.out.content);
            return fi_fail_at(fault, "%s:%zu", fi_shown(path).text, number);
        }
    }
    if (!marks->present) {
        stripping.out.content.length = 0;
        buffer_add(&stripping.out, text);
    }
    if (!buffer_finish(&stripping.out, original, fault))
        return false;
    if (original->length > 0 && original->length == stripping.unended_length)
        original->text[--original->length] = '\0';
    return true;
}
