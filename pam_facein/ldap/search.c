/* Finding the one entry that is the user's. */
#include "pam_facein/ldap/lookup.h"

#include <string.h>
#include <unistd.h>

#include "common/proof/challenge.h"

#define FILTER_SIZE (2 * VALUE_SIZE + 3 * FI_USER_MAX + 8)
#define ENTRIES_WANTED 2 /* enough to see that there is more than one */

static bool make_filter(char filter[static FILTER_SIZE], const struct lookup *lookup)
{
    const struct question *const question = &lookup->configuration.question;
    char name[FI_USER_MAX + 1];
    struct berval escaped = {0};

    filter[0] = '\0';
    const bool ok =
        fi_span_copy(fi_span_of(lookup->user), name, sizeof name) &&
        ldap_bv2escaped_filter_value(&(struct berval){strlen(name), name}, &escaped) == 0 &&
        fi_append(filter, FILTER_SIZE, "(&%s(%s=%s))", question->filter, question->user_attribute,
                  escaped.bv_val);
    ber_memfree(escaped.bv_val);
    return ok;
}

static bool read_result(struct fi_credentials *list, LDAP *session, LDAPMessage *result,
                        const struct lookup *lookup, struct fi_fault *fault)
{
    const int entries = ldap_count_entries(session, result);

    if (entries == 1)
        return entry_read(list, session, ldap_first_entry(session, result), lookup, fault);
    if (entries != 0)
        return fi_failf(fault, FI_BAD_INPUT,
                        "several entries have this user's name; remove one, or narrow the filter");
    return ldap_count_references(session, result) == 0 ||
           fi_failf(fault, FI_BAD_INPUT,
                    "the user may be behind a referral, which is not followed; narrow the base");
}

static enum verdict search(LDAP *session, const struct lookup *lookup, struct fi_credentials *list,
                           struct fi_fault *fault)
{
    const struct question *const question = &lookup->configuration.question;
    char filter[FILTER_SIZE];
    struct attribute_names wanted;
    LDAPMessage *result = NULL;
    enum verdict verdict = REFUSED;

    if (!make_filter(filter, lookup)) {
        fi_fail(fault, FI_NO_MEMORY);
        return REFUSED;
    }
    entry_attributes(&wanted, question);
    const int code = ldap_search_ext_s(session, question->base, LDAP_SCOPE_SUBTREE, filter,
                                       wanted.list, 0, NULL, NULL, NULL, ENTRIES_WANTED, &result);
    /* Stops the timer: once the directory has spoken, lateness must not bring the cache back. */
    alarm(0);
    /* A missing base may be a typo or an access rule, so it is not "nobody is enrolled". */
    if (code == LDAP_SUCCESS ||
        (code == LDAP_SIZELIMIT_EXCEEDED && ldap_count_entries(session, result) > 1))
        verdict = read_result(list, session, result, lookup, fault) ? ANSWERED : UNUSABLE;
    else
        connection_fail(session, code, "cannot search the base", fault);
    ldap_msgfree(result);
    return verdict;
}

enum verdict search_server(const struct lookup *lookup, const char *uri,
                           struct fi_credentials *list, struct fi_fault *fault)
{
    enum verdict verdict;
    LDAP *const session = connection_open(&lookup->configuration, uri, &verdict, fault);

    if (session == NULL)
        return verdict;
    verdict = search(session, lookup, list, fault);
    ldap_unbind_ext_s(session, NULL, NULL);
    return verdict;
}
