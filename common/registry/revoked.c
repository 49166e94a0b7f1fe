#include "common/registry/revoked.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/encoding.h"
#include "common/base/text.h"

struct marking {
    struct fi_credentials *credentials;
    struct fi_key_id_text ids[FI_CREDENTIALS_MAX];
    bool wanted[UINT8_MAX + 1]; /* by sketch: most lines need no comparison */
};

/* The same for a digit in either case. */
static uint8_t sketch(const char *digits)
{
    return (uint8_t)((digits[0] & 0x1f) ^ (digits[1] & 0x1f) << 2 ^ (digits[2] & 0x1f) << 4);
}

static bool mark_listed(void *context, const char *digits)
{
    const struct marking *const marking = context;

    for (size_t i = 0; marking->wanted[sketch(digits)] && i < marking->credentials->count; i++) {
        if (sketch(marking->ids[i].text) == sketch(digits) &&
            fi_span_is_caseless((struct fi_span){digits, FI_KEY_ID_DIGITS}, marking->ids[i].text))
            marking->credentials->items[i].revoked = true;
    }
    return true;
}

bool fi_revoked_apply(struct fi_credentials *credentials, struct fi_fault *fault)
{
    struct marking marking = {.credentials = credentials};

    for (size_t i = 0; i < credentials->count; i++) {
        marking.ids[i] = fi_key_id_text(&credentials->items[i].id);
        marking.wanted[sketch(marking.ids[i].text)] = true;
    }
    return fi_revoked_scan_file(&(struct fi_revoked_scan){mark_listed, &marking, 0}, fault);
}

static int compare_ids(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct fi_key_id));
}

static bool collect(void *context, const char *digits)
{
    struct fi_revoked *const revoked = context;

    /* The room doubles at each power of two. */
    if ((revoked->count & (revoked->count - 1)) == 0) {
        struct fi_key_id *const ids =
            reallocarray(revoked->ids, 2 * revoked->count + 1, sizeof *ids);
        if (ids == NULL)
            return false;
        revoked->ids = ids;
    }
    return fi_hex_decode(revoked->ids[revoked->count++].bytes, FI_KEY_ID_SIZE,
                         (struct fi_span){digits, FI_KEY_ID_DIGITS});
}

static bool finish(struct fi_revoked *revoked, bool scanned)
{
    if (!scanned)
        fi_revoked_free(revoked);
    else if (revoked->count > 0)
        qsort(revoked->ids, revoked->count, sizeof *revoked->ids, compare_ids);
    return scanned;
}

bool fi_revoked_parse(struct fi_revoked *revoked, struct fi_span text, struct fi_fault *fault)
{
    struct fi_revoked_scan scan = {collect, revoked, 0};

    *revoked = (struct fi_revoked){0};
    return finish(revoked, fi_revoked_scan_text(&scan, text, fault));
}

bool fi_revoked_load(struct fi_revoked *revoked, struct fi_fault *fault)
{
    struct fi_revoked_scan scan = {collect, revoked, 0};

    *revoked = (struct fi_revoked){0};
    return finish(revoked, fi_revoked_scan_file(&scan, fault));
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
