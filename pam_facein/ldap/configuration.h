/* /etc/facein/ldap.conf; see facein-ldap(8). */
#ifndef FACEIN_LDAP_CONFIGURATION_H
#define FACEIN_LDAP_CONFIGURATION_H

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

FI_CHECKED bool configuration_load(struct configuration *configuration, struct fi_fault *fault);

#endif
