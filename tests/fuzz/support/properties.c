#include "tests/fuzz/support/fuzz.h"

static bool has_no_control(const char *text, bool allow_lines)
{
    for (const uint8_t *at = (const uint8_t *)text; *at != 0; at++) {
        const bool c0 = (*at < 0x20 && !(allow_lines && *at == '\n')) || *at == 0x7f;
        const bool c1 = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
        const bool direction = at[0] == 0xe2 && at[1] == 0x80 && at[2] >= 0xa8 && at[2] <= 0xae;

        if (c0 || c1 || direction)
            return false;
    }
    return true;
}

bool is_harmless(const char *text)
{
    return has_no_control(text, false);
}

bool is_harmless_lines(const char *text)
{
    return has_no_control(text, true);
}

bool spans_equal(struct fi_span a, struct fi_span b)
{
    return fi_bytes_equal(as_bytes(a), as_bytes(b));
}

bool credentials_equal(const struct fi_credential *a, const struct fi_credential *b)
{
    return a->suite == b->suite && memcmp(a->key.bytes, b->key.bytes, FI_POINT_MAX) == 0 &&
           fi_key_id_equal(&a->id, &b->id) && a->resident == b->resident &&
           fi_bytes_equal((struct fi_bytes){a->handle, a->handle_length},
                          (struct fi_bytes){b->handle, b->handle_length}) &&
           strcmp(a->rp_id, b->rp_id) == 0 && strcmp(a->label, b->label) == 0 &&
           strcmp(a->origin, b->origin) == 0 && a->added == b->added && a->expires == b->expires &&
           a->always_verify == b->always_verify;
}

bool explained(bool succeeded)
{
    if (!succeeded) {
        REQUIRE(fault.reason != FI_VERIFIED && fault.message[0] != '\0');
        REQUIRE(is_harmless(fault.message));
    }
    return succeeded;
}

void require_storable(const struct fi_credential *credential)
{
    char line[FI_CREDENTIAL_LINE_SIZE];
    struct fi_credential again;

    REQUIRE(fi_credential_format(credential, line) && is_harmless(line));
    REQUIRE(fi_credential_parse(&again, fi_span_of(line), &fault));
    REQUIRE(credentials_equal(credential, &again));
}

static void check_report(void *context, const char *message)
{
    (void)context;
    REQUIRE(message[0] != '\0' && is_harmless(message));
}

struct fi_damage damage_checker(void)
{
    return (struct fi_damage){.report = check_report};
}
