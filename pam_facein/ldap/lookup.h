/* One user's credentials, from the directory's servers or from the cache. */
#ifndef FACEIN_LDAP_LOOKUP_H
#define FACEIN_LDAP_LOOKUP_H

#include <ldap.h>

#include "common/proof/credential.h"
#include "pam_facein/ldap/configuration.h"

/* A verdict is also the exit status of the process that asks one server, so none is 0 or 1. */
enum verdict {
    ANSWERED = 10, /* with the user's credentials, or with proof that there are none */
    UNUSABLE,      /* the directory has spoken, but gave neither */
    REFUSED,       /* a server is there, but failed TLS, the bind or the search */
    UNREACHABLE,   /* the only verdict that lets the cache be used */
};

struct lookup {
    struct configuration configuration;
    const char *user;
    int64_t started; /* by wall_clock */
};

/* runtime.c */
void remark(const char *message); /* to stderr and syslog */
int64_t wall_clock(void);         /* milliseconds since 1970, or 0 */

/* servers.c: asks each in turn. The lines are set if ANSWERED, and the fault otherwise. */
enum verdict servers_ask(const struct lookup *lookup, struct fi_file *lines,
                         struct fi_fault *fault);

/* search.c: asks one server. The caller sets a timer that kills the process. */
enum verdict search_server(const struct lookup *lookup, const char *uri,
                           struct fi_credentials *list, struct fi_fault *fault);

/* connection.c: gives a session that is under verified TLS, or NULL and why not. */
LDAP *connection_open(const struct configuration *configuration, const char *uri,
                      enum verdict *verdict, struct fi_fault *fault);
/* Fills in the fault from a result code and the server's own words, and returns false. */
bool connection_fail(LDAP *session, int code, const char *what, struct fi_fault *fault);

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
