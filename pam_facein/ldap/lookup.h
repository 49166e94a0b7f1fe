/* One user's credentials, from the directory's servers or from the cache. */
#ifndef FACEIN_LDAP_LOOKUP_H
#define FACEIN_LDAP_LOOKUP_H

#include <ldap.h>

#include "common/proof/credential.h"
#include "common/system/trusted_file.h"

#define SERVERS_MAX 8
#define VALUE_SIZE FI_PATH_SIZE

/* What decides which credentials a user has. A cached answer holds for one such question only. */
struct question {
    char base[VALUE_SIZE];
    char filter[VALUE_SIZE];
    char user_attribute[VALUE_SIZE];
    /* Each is empty unless its attribute is to be read. */
    char passkey_rp[VALUE_SIZE];
    char ipa_passkey_rp[VALUE_SIZE];
    char ssh_key_rp[VALUE_SIZE];
};

struct configuration {
    char servers[SERVERS_MAX][VALUE_SIZE];
    size_t server_count;
    char ca_file[VALUE_SIZE];
    char client_certificate[VALUE_SIZE];
    char client_key[VALUE_SIZE];
    struct question question;
    uint32_t timeout;       /* in seconds, for all servers together */
    uint32_t cache_max_age; /* in seconds; 0 for no cache */
};

/* A verdict is also the exit status of the process that asks one server, so none is 0 or 1. */
enum verdict {
    ANSWERED = 10, /* with the user's credentials, or with proof that there are none */
    UNUSABLE,      /* the directory has spoken, but gave neither */
    REFUSED,       /* a server is there, but failed TLS, the bind or the search */
    UNREACHABLE,   /* or busy, or hanging up: the only verdict that lets the cache be used */
};

struct lookup {
    struct configuration configuration;
    const char *user;
    int64_t started; /* by wall_clock */
};

/* configuration.c */
FI_CHECKED bool configuration_load(struct configuration *configuration, struct fi_fault *fault);

/* runtime.c */
void remark(const char *message); /* to stderr and syslog */
int64_t wall_clock(void);         /* milliseconds since 1970, or 0 */

/* servers.c: asks each in turn. The lines are set if ANSWERED, and the fault otherwise. */
enum verdict servers_ask(const struct lookup *lookup, struct fi_file *lines,
                         struct fi_fault *fault);

/* search.c: asks one server. The caller sets a timer that kills the process. */
enum verdict search_server(const struct lookup *lookup, const char *uri,
                           struct fi_credentials *list, struct fi_fault *fault);

/* entry.c */
#define ENTRY_ATTRIBUTES_MAX 5
struct attribute_names {
    char names[ENTRY_ATTRIBUTES_MAX][VALUE_SIZE];
    char *list[ENTRY_ATTRIBUTES_MAX + 1];
};
void entry_attributes(struct attribute_names *wanted, const struct question *question);
FI_CHECKED bool entry_read(struct fi_credentials *list, LDAP *session, LDAPMessage *entry,
                           const struct lookup *lookup, struct fi_fault *fault);

/* cache.c: storing does nothing unless this process is the cache's account. */
FI_CHECKED bool cache_store(const struct lookup *lookup, struct fi_span lines,
                            struct fi_fault *fault);
FI_CHECKED bool cache_load(const struct lookup *lookup, struct fi_file *lines,
                           struct fi_fault *fault);

#endif
