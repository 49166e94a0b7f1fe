/*
 * Keeping the PIN from later modules. A locker or an askpass gives the same text to every prompt,
 * and some modules prompt whatever PAM_AUTHTOK holds. So a filter goes in front of the caller's
 * conversation, and replaces that one text.
 */
#include "pam_facein/module/attempt.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/random.h"

#define DATA_NAME "pam_facein.filter"
/* Where it may yet decide: an empty password would be an anonymous bind to some directories. */
#define NO_PASSWORD "\b\177no password\177\b"

struct filter {
    struct pam_conv caller;
    uint8_t salt[crypto_auth_hmacsha256_KEYBYTES];
    uint8_t digest[crypto_auth_hmacsha256_BYTES];
    const char *substitute; /* NULL while nothing is withheld */
    bool stands_in; /* PAM_AUTHTOK has the substitute from us, and nobody has prompted since */
};

static bool is_noted(const struct filter *filter, const char *text)
{
    return crypto_auth_hmacsha256_verify(filter->digest, (const uint8_t *)text, strlen(text),
                                         filter->salt) == 0;
}

static int converse(int count, const struct pam_message **messages, struct pam_response **replies,
                    void *context)
{
    struct filter *const filter = context;
    const int code = filter->caller.conv(count, messages, replies, filter->caller.appdata_ptr);

    if (filter->substitute == NULL || code != PAM_SUCCESS || replies == NULL || *replies == NULL)
        return code;
    for (int i = 0; i < count; i++) {
        char **const text = &(*replies)[i].resp;

        if (*text != NULL && is_noted(filter, *text)) {
            filter->stands_in = false;
            sodium_memzero(*text, strlen(*text));
            free(*text);
            *text = strdup(filter->substitute);
        }
    }
    return code;
}

static void discard(pam_handle_t *pamh, void *data, int status)
{
    struct filter *const filter = data;

    (void)status;
    filter->substitute = NULL;
    sodium_memzero(filter->digest, sizeof filter->digest);
    if (conversation_restore(pamh, converse, &filter->caller))
        free(filter);
}

static struct filter *filter_of(pam_handle_t *pamh)
{
    union {
        const void *lent;
        struct filter *ours;
    } stored = {NULL};

    return pam_get_data(pamh, DATA_NAME, &stored.lent) == PAM_SUCCESS ? stored.ours : NULL;
}

bool withhold_prepare(struct attempt *attempt, struct fi_fault *fault)
{
    const struct pam_conv *const current = conversation_of(attempt->pamh);
    struct filter *filter = filter_of(attempt->pamh);

    if (current == NULL)
        return fi_fail(fault, FI_CONVERSATION_FAILED);
    if (current->conv == converse) {
        attempt->filter = current->appdata_ptr;
        attempt->filter->substitute = NULL;
        return true;
    }
    if (filter == NULL) {
        filter = calloc(1, sizeof *filter);
        if (filter == NULL ||
            pam_set_data(attempt->pamh, DATA_NAME, filter, discard) != PAM_SUCCESS) {
            free(filter);
            return fi_fail(fault, FI_NO_MEMORY);
        }
    }
    *filter = (struct filter){.caller = *current};
    if (!fi_random(filter->salt, sizeof filter->salt))
        return fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot draw random bytes");
    if (pam_set_item(attempt->pamh, PAM_CONV, &(struct pam_conv){converse, filter}) != PAM_SUCCESS)
        return fi_fail(fault, FI_NO_MEMORY);
    attempt->filter = filter;
    return true;
}

void withhold_note(const struct attempt *attempt, const char *text)
{
    crypto_auth_hmacsha256(attempt->filter->digest, (const uint8_t *)text, strlen(text),
                           attempt->filter->salt);
}

void withhold_noted(const struct attempt *attempt, bool verified, bool answer_for_all)
{
    struct filter *const filter = attempt->filter;
    const void *earlier = NULL;

    filter->substitute =
        verified && !fallback_demands_more(attempt->caller.service_name) ? "" : NO_PASSWORD;
    filter->stands_in = !verified && answer_for_all;
    /* An earlier module may have stored the real password, or the PIN. */
    if (pam_get_item(attempt->pamh, PAM_AUTHTOK, &earlier) != PAM_SUCCESS ||
        (earlier != NULL ? is_noted(filter, earlier) : answer_for_all)) {
        /* Clearing needs no memory, and after it the filter serves. */
        if (pam_set_item(attempt->pamh, PAM_AUTHTOK, filter->substitute) != PAM_SUCCESS)
            pam_set_item(attempt->pamh, PAM_AUTHTOK, NULL);
    }
}

/* libpam clears PAM_AUTHTOK between two calls of pam_authenticate. */
bool withhold_is_standing(pam_handle_t *pamh)
{
    const struct filter *const filter = filter_of(pamh);
    const void *token = NULL;

    return filter != NULL && filter->stands_in &&
           pam_get_item(pamh, PAM_AUTHTOK, &token) == PAM_SUCCESS && token != NULL &&
           strcmp(token, NO_PASSWORD) == 0;
}

bool withhold_is_repeat(pam_handle_t *pamh, const char *answer)
{
    const struct filter *const filter = filter_of(pamh);
    return filter != NULL && (strcmp(answer, NO_PASSWORD) == 0 || is_noted(filter, answer));
}

void withhold_nothing(pam_handle_t *pamh)
{
    struct filter *const filter = filter_of(pamh);

    if (filter != NULL) {
        filter->substitute = NULL;
        sodium_memzero(filter->digest, sizeof filter->digest);
    }
}
