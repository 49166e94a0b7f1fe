#include "common/registry/revoked_scan.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/system/trusted_file.h"

#define FIRST_WINDOW ((size_t)64 * 1024)

/* This has no branch, so that the compiler checks many digits at once. */
static bool all_hexadecimal(const char *digits)
{
    uint8_t wrong = 0;

    for (size_t i = 0; i < FI_KEY_ID_DIGITS; i++) {
        const uint8_t digit = (uint8_t)digits[i];

        wrong |=
            (uint8_t)((uint8_t)(digit - '0') > 9) & (uint8_t)((uint8_t)((digit | 0x20) - 'a') > 5);
    }
    return wrong == 0;
}

static const char *past_blanks(const char *at, const char *end)
{
    while (at < end && (*at == ' ' || *at == '\t'))
        at++;
    return at;
}

/* The digits, if the text is one line of the usual kind: an id, blanks and perhaps a comment. */
static const char *plain_id(const char *start, const char *end)
{
    const char *const digits = past_blanks(start, end);

    if ((size_t)(end - digits) < FI_KEY_ID_DIGITS || !all_hexadecimal(digits))
        return NULL;
    if (end[-1] == '\r')
        end--;
    const char *const rest = past_blanks(digits + FI_KEY_ID_DIGITS, end);
    return rest == end || (*rest == '#' && memchr(rest, '\r', (size_t)(end - rest)) == NULL)
               ? digits
               : NULL;
}

static bool scan_any_lines(struct fi_revoked_scan *scan, struct fi_span text,
                           struct fi_fault *fault)
{
    struct fi_lines lines = fi_lines_over(text);
    struct fi_span line, digits;

    while (fi_lines_next(&lines, &line)) {
        fi_span_split(&line, '#', &digits);
        digits = fi_span_trim(digits);
        if (digits.length != FI_KEY_ID_DIGITS || !all_hexadecimal(digits.text))
            return fi_failf(fault, FI_FILE_DAMAGED,
                            FI_REVOKED_PATH ":%zu: not a key id of %zu hexadecimal digits; no key "
                                            "counts until the line is fixed or deleted",
                            scan->lines + lines.number, FI_KEY_ID_DIGITS);
        if (!scan->visit(scan->context, digits.text))
            return fi_fail(fault, FI_NO_MEMORY);
    }
    scan->lines += lines.number;
    return true;
}

bool fi_revoked_scan_text(struct fi_revoked_scan *scan, struct fi_span text, struct fi_fault *fault)
{
    const char *const end = text.text + text.length;

    for (const char *start = text.text, *next; start < end; start = next) {
        const char *const feed = memchr(start, '\n', (size_t)(end - start));
        const char *const digits = plain_id(start, feed != NULL ? feed : end);

        next = feed != NULL ? feed + 1 : end;
        if (digits == NULL) {
            if (!scan_any_lines(scan, (struct fi_span){start, (size_t)(next - start)}, fault))
                return false;
        } else if (scan->visit(scan->context, digits)) {
            scan->lines++;
        } else {
            return fi_fail(fault, FI_NO_MEMORY);
        }
    }
    return true;
}

struct window {
    char *text;
    size_t length;
    size_t capacity;
};

/* It grows only for a line that fills it. */
static bool make_room(struct window *window)
{
    if (window->length < window->capacity)
        return true;
    const size_t capacity = window->capacity == 0 ? FIRST_WINDOW : 2 * window->capacity;
    char *const grown = realloc(window->text, capacity);
    if (grown == NULL)
        return false;
    *window = (struct window){grown, window->length, capacity};
    return true;
}

static bool scan_through(struct fi_revoked_scan *scan, struct window *window, int fd,
                         struct fi_fault *fault)
{
    for (size_t total = 0; total <= FI_REVOKED_FILE_MAX;) {
        if (!make_room(window))
            return fi_fail(fault, FI_NO_MEMORY);
        char *const fresh = window->text + window->length;
        const ssize_t got = read(fd, fresh, window->capacity - window->length);
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return fi_fail_errno(fault, FI_FILE_UNREADABLE, "cannot read " FI_REVOKED_PATH);
        if (got == 0)
            return fi_revoked_scan_text(scan, (struct fi_span){window->text, window->length},
                                        fault);
        const char *const feed = memrchr(fresh, '\n', (size_t)got);
        const size_t whole = feed != NULL ? (size_t)(feed + 1 - window->text) : 0;
        if (!fi_revoked_scan_text(scan, (struct fi_span){window->text, whole}, fault))
            return false;
        total += (size_t)got;
        window->length = window->length + (size_t)got - whole;
        memmove(window->text, window->text + whole, window->length);
    }
    return fi_failf(fault, FI_FILE_UNREADABLE,
                    FI_REVOKED_PATH " is larger than the limit of %zu MiB; shorten it",
                    FI_REVOKED_FILE_MAX / 1024 / 1024);
}

bool fi_revoked_scan_file(struct fi_revoked_scan *scan, struct fi_fault *fault)
{
    struct fi_directory directory;
    struct window window = {0};
    int fd = -1;
    const bool ok = fi_directory_open(&directory, FI_ETC_DIRECTORY, FI_ABSENT_IS_EMPTY, fault) &&
                    fi_trusted_open_in(&fd, &directory, FI_REVOKED_NAME, fault) &&
                    (fd < 0 || scan_through(scan, &window, fd, fault));

    free(window.text);
    if (fd >= 0)
        close(fd);
    fi_directory_close(&directory);
    return ok;
}
