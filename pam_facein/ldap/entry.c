/* The credentials in a user's entry. Values are parsed, never passed on as they came. */
#include "pam_facein/ldap/lookup.h"

#include <errno.h>
#include <stddef.h>
#include <string.h>

#include "common/base/escape.h"
#include "common/formats/credential_line.h"
#include "common/formats/passkey.h"
#include "common/formats/ssh_key_line.h"

#define REMARKS_MAX 20

enum reading {
    USABLE,
    DAMAGED,
    NOT_FOR_US
};

struct harvest {
    struct fi_credentials *list;
    const struct lookup *lookup;
    size_t damaged;
    struct fi_fault damage; /* the latest */
};

static enum reading read_line(struct fi_credential *credential, struct fi_span value,
                              const char *rp_id, struct fi_fault *fault)
{
    (void)rp_id;
    return fi_credential_parse(credential, value, fault) ? USABLE : DAMAGED;
}

static enum reading read_passkey(struct fi_credential *credential, struct fi_span value,
                                 const char *rp_id, struct fi_fault *fault)
{
    return fi_passkey_parse(credential, value, rp_id, fault) ? USABLE : DAMAGED;
}

/* Ordinary SSH keys share the attribute, and are no enrolment at all. */
static enum reading read_ssh_key(struct fi_credential *credential, struct fi_span value,
                                 const char *rp_id, struct fi_fault *fault)
{
    struct fi_span options, type, rest = value;

    fi_span_word(&rest, &options);
    fi_span_word(&rest, &type);
    if (!fi_span_skip_caseless(&options, "sk-") && !fi_span_skip_caseless(&type, "sk-"))
        return NOT_FOR_US;
    if (!fi_ssh_key_line_parse(credential, value, fault))
        return DAMAGED;
    return strcmp(credential->rp_id, rp_id) == 0 ? USABLE : NOT_FOR_US;
}

/* FaceIn's own lines come first, so that no copy of a key elsewhere sheds its restrictions. */
static const struct source {
    const char *attribute;
    enum reading (*read)(struct fi_credential *credential, struct fi_span value, const char *rp_id,
                         struct fi_fault *fault);
    size_t rp_id; /* the setting that opts in, as an offset in the question; 0 if there is none */
} sources[ENTRY_ATTRIBUTES_MAX - 1] = {
    {"faceinCredential", read_line, 0},
    {"passkey", read_passkey, offsetof(struct question, passkey_rp)},
    {"ipaPassKey", read_passkey, offsetof(struct question, ipa_passkey_rp)},
    {"sshPublicKey", read_ssh_key, offsetof(struct question, ssh_key_rp)},
};

/* The RP ID is empty unless the source is to be read. */
static const char *rp_id_of(const struct source *source, const struct question *question)
{
    return source->rp_id == 0 ? FI_RP_ID : (const char *)question + source->rp_id;
}

static void want(struct attribute_names *wanted, size_t at, const char *name)
{
    fi_append(wanted->names[at], VALUE_SIZE, "%s", name);
    wanted->list[at] = wanted->names[at];
}

void entry_attributes(struct attribute_names *wanted, const struct question *question)
{
    size_t count = 0;

    memset(wanted, 0, sizeof *wanted);
    want(wanted, count++, question->user_attribute);
    for (size_t i = 0; i < FI_COUNT(sources); i++) {
        if (rp_id_of(&sources[i], question)[0] != '\0')
            want(wanted, count++, sources[i].attribute);
    }
}

static void take(struct harvest *harvest, const struct source *source, struct fi_span value)
{
    const char *const rp_id = rp_id_of(source, &harvest->lookup->configuration.question);
    struct fi_credential credential;
    const enum reading reading = source->read(&credential, value, rp_id, &harvest->damage);
    const bool is_copy = reading == USABLE && source->rp_id != 0 &&
                         fi_credentials_find(harvest->list, &credential.id) != NULL;

    if (reading == NOT_FOR_US || is_copy ||
        (reading == USABLE && fi_credentials_add(harvest->list, &credential, &harvest->damage)))
        return;
    fi_fail_at(&harvest->damage, "a %s value of %s is left out", source->attribute,
               fi_shown(harvest->lookup->user).text);
    if (++harvest->damaged <= REMARKS_MAX)
        remark(harvest->damage.message);
}

/* libldap gives NULL both for an absent attribute and on failure; only the latter is ENOMEM. */
static bool take_all(struct harvest *harvest, const struct source *source, LDAP *session,
                     LDAPMessage *entry)
{
    errno = 0;
    struct berval **const values = ldap_get_values_len(session, entry, source->attribute);
    if (values == NULL)
        return errno != ENOMEM;
    for (size_t i = 0; values[i] != NULL; i++) {
        struct fi_lines lines =
            fi_lines_over((struct fi_span){values[i]->bv_val, values[i]->bv_len});
        struct fi_span line;

        while (fi_lines_next(&lines, &line))
            take(harvest, source, line);
    }
    ldap_value_free_len(values);
    return true;
}

/* A directory matches without regard to case or blanks, but Alice and alice are two accounts. */
static bool is_named_exactly(LDAP *session, LDAPMessage *entry, const struct lookup *lookup)
{
    struct berval **const names =
        ldap_get_values_len(session, entry, lookup->configuration.question.user_attribute);
    const size_t length = strlen(lookup->user);
    bool found = false;

    for (size_t i = 0; names != NULL && names[i] != NULL && !found; i++)
        found = names[i]->bv_len == length && memcmp(names[i]->bv_val, lookup->user, length) == 0;
    ldap_value_free_len(names);
    return found;
}

bool entry_read(struct fi_credentials *list, LDAP *session, LDAPMessage *entry,
                const struct lookup *lookup, struct fi_fault *fault)
{
    const struct question *const question = &lookup->configuration.question;
    struct harvest harvest = {.list = list, .lookup = lookup};

    if (!is_named_exactly(session, entry, lookup))
        return fi_failf(fault, FI_BAD_INPUT,
                        "the entry's %s is unreadable or not exactly \"%s\"; spell both alike",
                        question->user_attribute, fi_shown(lookup->user).text);
    for (size_t i = 0; i < FI_COUNT(sources); i++) {
        if (rp_id_of(&sources[i], question)[0] != '\0' &&
            !take_all(&harvest, &sources[i], session, entry))
            return fi_fail(fault, FI_NO_MEMORY);
    }
    /* Somebody whose only key is damaged is not unenrolled. */
    *fault = harvest.damage;
    return list->count > 0 || harvest.damaged == 0;
}
