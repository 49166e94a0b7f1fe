#include "common/registry/revoked.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/encoding.h"
#include "common/base/paths.h"
#include "common/system/trusted_file.h"

#define REVOKED_PATH FI_ETC_DIRECTORY "/" FI_REVOKED_NAME

static int compare_ids(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct fi_key_id));
}

static bool read_line(struct fi_key_id *id, struct fi_span line)
{
    struct fi_span digits;

    fi_span_split(&line, '#', &digits);
    return fi_hex_decode(id->bytes, sizeof id->bytes, fi_span_trim(digits));
}

bool fi_revoked_parse(struct fi_revoked *revoked, struct fi_span text, struct fi_fault *fault)
{
    struct fi_lines lines = fi_lines_over(text);
    struct fi_span line;

    revoked->count = 0;
    revoked->ids = calloc(text.length / (2 * sizeof *revoked->ids) + 1, sizeof *revoked->ids);
    if (revoked->ids == NULL)
        return fi_fail(fault, FI_NO_MEMORY);
    while (fi_lines_next(&lines, &line)) {
        if (!read_line(&revoked->ids[revoked->count++], line)) {
            fi_revoked_free(revoked);
            return fi_failf(fault, FI_FILE_DAMAGED,
                            REVOKED_PATH ":%zu: not a key id of %d hexadecimal digits; no key "
                                         "counts until the line is fixed or deleted",
                            lines.number, 2 * FI_KEY_ID_SIZE);
        }
    }
    qsort(revoked->ids, revoked->count, sizeof *revoked->ids, compare_ids);
    return true;
}

bool fi_revoked_load(struct fi_revoked *revoked, struct fi_fault *fault)
{
    struct fi_file file;

    *revoked = (struct fi_revoked){0};
    const bool ok = fi_trusted_read(&file, REVOKED_PATH, FI_REVOKED_FILE_MAX, fault) &&
                    fi_revoked_parse(revoked, fi_file_span(&file), fault);
    fi_file_free(&file);
    return ok;
}

bool fi_revoked_has(const struct fi_revoked *revoked, const struct fi_key_id *id)
{
    return revoked->count > 0 &&
           bsearch(id, revoked->ids, revoked->count, sizeof *id, compare_ids) != NULL;
}

void fi_revoked_free(struct fi_revoked *revoked)
{
    free(revoked->ids);
    *revoked = (struct fi_revoked){0};
}

void fi_revoked_mark(const struct fi_revoked *revoked, struct fi_credentials *credentials)
{
    for (size_t i = 0; i < credentials->count; i++)
        credentials->items[i].revoked = fi_revoked_has(revoked, &credentials->items[i].id);
}
