/* SSSD's and FreeIPA's values, bare or as sssctl and ipa print them. */
#include "common/formats/passkey.h"
#include "pam_facein/cli/import/import_format.h"

static struct fi_span value_of(struct fi_span line)
{
    fi_span_skip_caseless(&line, "Passkey mapping:");
    return fi_span_trim(line);
}

/* An authfile's line for a user named passkey has a fourth field. */
static bool recognises(struct fi_span line)
{
    struct fi_span field;
    size_t commas = 0;

    line = value_of(line);
    if (!fi_span_skip_caseless(&line, FI_PASSKEY_PREFIX))
        return false;
    while (fi_span_split(&line, ',', &field))
        commas++;
    return commas < 3;
}

static bool read_line(struct fi_credential *credential, struct fi_span line, const char *origin,
                      struct fi_fault *fault)
{
    if (origin == NULL)
        return fi_failf(fault, FI_BAD_INPUT,
                        "a passkey: value does not record its RP ID; give it with --origin (it is "
                        "the domain's name, as in example.com)");
    return fi_passkey_parse(credential, value_of(line), origin, fault);
}

const struct import_format import_passkey = {
    .name = "a file of passkey: values", .recognises = recognises, .read_line = read_line};
