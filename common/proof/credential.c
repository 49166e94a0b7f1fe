#include "common/proof/credential.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/escape.h"

#define NOTICE_DAYS 14

bool fi_credential_set_key(struct fi_credential *credential, const struct fi_suite *suite,
                           struct fi_bytes key, struct fi_fault *fault)
{
    uint8_t numbered[1 + FI_POINT_MAX] = {suite->id};
    uint8_t digest[crypto_hash_sha256_BYTES];

    if (key.length != suite->point_size)
        return fi_failf(fault, FI_BAD_INPUT, "the public key has %zu bytes, and %s needs %zu",
                        key.length, suite->name, suite->point_size);
    memset(&credential->key, 0, sizeof credential->key);
    memcpy(credential->key.bytes, key.data, key.length);
    errno = 0;
    if (!suite->key_valid(&credential->key)) {
        if (errno == ENOMEM)
            return fi_fail(fault, FI_NO_MEMORY);
        return fi_failf(fault, FI_BAD_INPUT, "the public key is not a valid %s key", suite->name);
    }
    memcpy(numbered + 1, key.data, key.length);
    if (crypto_hash_sha256(digest, numbered, 1 + key.length) != 0)
        return fi_fail(fault, FI_SYSTEM_ERROR);
    memcpy(credential->id.bytes, digest, sizeof credential->id.bytes);
    credential->suite = suite;
    return true;
}

static bool set_text(char *out, size_t size, struct fi_span text, const char *what,
                     struct fi_fault *fault)
{
    if (text.length > 0 && fi_printable(text) && fi_span_copy(text, out, size))
        return true;
    return fi_failf(fault, FI_BAD_INPUT, "%s must be 1 to %zu bytes of printable UTF-8", what,
                    size - 1);
}

bool fi_credential_set_label(struct fi_credential *credential, struct fi_span label,
                             struct fi_fault *fault)
{
    return set_text(credential->label, sizeof credential->label, fi_span_trim(label), "a label",
                    fault);
}

bool fi_credential_set_rp_id(struct fi_credential *credential, struct fi_span rp_id,
                             struct fi_fault *fault)
{
    return set_text(credential->rp_id, sizeof credential->rp_id, rp_id, "an RP ID", fault);
}

bool fi_credential_is_openssh(const struct fi_credential *credential)
{
    return strncmp(credential->rp_id, "ssh:", 4) == 0;
}

bool fi_credential_is_web(const struct fi_credential *credential)
{
    return credential->origin[0] != '\0';
}

bool fi_credential_suits_page(const struct fi_credential *credential, const char *origin)
{
    return !fi_credential_is_web(credential) || strcmp(credential->origin, origin) == 0;
}

bool fi_credential_expired(const struct fi_credential *credential, uint32_t today)
{
    return credential->expires != 0 && today >= credential->expires;
}

bool fi_credential_serves(const struct fi_credential *credential, enum fi_route route)
{
    const bool openssh = fi_credential_is_openssh(credential);
    const bool reachable = credential->handle_length > 0 || credential->resident;

    route = fi_route_listed_as(route);
    if (route == FI_ROUTE_WEB)
        return fi_credential_is_web(credential);
    if (fi_credential_is_web(credential))
        return false;
    if (route == FI_ROUTE_SSH_AGENT)
        return openssh;
    return reachable && (route == FI_ROUTE_LOCAL || !openssh);
}

bool fi_credential_counts(const struct fi_credential *credential, enum fi_route route,
                          uint32_t today)
{
    return !credential->revoked && !fi_credential_expired(credential, today) &&
           fi_credential_serves(credential, route);
}

bool fi_credentials_hold_passkey(const struct fi_credentials *list, const char *origin)
{
    const uint32_t today = fi_date_today();

    for (size_t i = 0; i < list->count; i++) {
        if (fi_credential_counts(&list->items[i], FI_ROUTE_WEB, today) &&
            fi_credential_suits_page(&list->items[i], origin))
            return true;
    }
    return false;
}

uint32_t fi_credentials_ending(const struct fi_credentials *list, uint32_t today)
{
    uint32_t last = 0;

    for (size_t i = 0; i < list->count; i++) {
        const struct fi_credential *const credential = &list->items[i];

        if (credential->revoked || fi_credential_expired(credential, today))
            continue;
        if (credential->expires == 0)
            return 0;
        if (credential->expires > last)
            last = credential->expires;
    }
    return last <= fi_date_after(today, NOTICE_DAYS) ? last : 0;
}

bool fi_key_id_equal(const struct fi_key_id *a, const struct fi_key_id *b)
{
    return memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}

struct fi_key_id_text fi_key_id_text(const struct fi_key_id *id)
{
    struct fi_key_id_text out;
    sodium_bin2hex(out.text, sizeof out.text, id->bytes, sizeof id->bytes);
    return out;
}

bool fi_credentials_add(struct fi_credentials *list, const struct fi_credential *credential,
                        struct fi_fault *fault)
{
    if (list->count >= FI_CREDENTIALS_MAX)
        return fi_failf(fault, FI_BAD_INPUT, "a user can have %d credentials at most; remove some",
                        FI_CREDENTIALS_MAX);
    struct fi_credential *const items = reallocarray(list->items, list->count + 1, sizeof *items);
    if (items == NULL)
        return fi_fail(fault, FI_NO_MEMORY);
    items[list->count++] = *credential;
    list->items = items;
    return true;
}

bool fi_credentials_select(struct fi_credentials *list, const struct fi_credentials *all,
                           enum fi_route route, struct fi_fault *fault)
{
    const uint32_t today = fi_date_today();

    for (size_t i = 0; i < all->count; i++) {
        if (fi_credential_counts(&all->items[i], route, today) &&
            !fi_credentials_add(list, &all->items[i], fault))
            return false;
    }
    return true;
}

const struct fi_credential *fi_credentials_find(const struct fi_credentials *list,
                                                const struct fi_key_id *id)
{
    for (size_t i = 0; i < list->count; i++) {
        if (fi_key_id_equal(&list->items[i].id, id))
            return &list->items[i];
    }
    return NULL;
}

const struct fi_credential *fi_credentials_labelled(const struct fi_credentials *list,
                                                    const char *label)
{
    for (size_t i = 0; i < list->count; i++) {
        if (fi_span_is_caseless(fi_span_of(label), list->items[i].label))
            return &list->items[i];
    }
    return NULL;
}

void fi_credentials_free(struct fi_credentials *list)
{
    free(list->items);
    *list = (struct fi_credentials){0};
}
