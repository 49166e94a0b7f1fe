/*
 * Asking one server for the one entry that is the user's. Nothing about a user is sent before the
 * server's certificate has been verified.
 */
#include "pam_facein/ldap/lookup.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/proof/challenge.h"

#define CA_FILE_MAX ((size_t)4 * 1024 * 1024)
#define REPLY_MAX ((ber_len_t)1024 * 1024)
#define FILTER_SIZE (2 * VALUE_SIZE + 3 * FI_USER_MAX + 8)
#define ENTRIES_WANTED 2 /* enough to see that there is more than one */

/* Fills in the fault from a result code and the server's own words, and returns false. */
static bool connection_fail(LDAP *session, int code, const char *what, struct fi_fault *fault)
{
    char *words = NULL;

    fi_failf(fault, FI_REGISTRY_DOWN, "%s: %s", what, ldap_err2string(code));
    if (ldap_get_option(session, LDAP_OPT_DIAGNOSTIC_MESSAGE, &words) == LDAP_OPT_SUCCESS &&
        words != NULL && words[0] != '\0')
        fi_append(fault->message, sizeof fault->message, " (%s)", fi_shown(words).text);
    ldap_memfree(words);
    return false;
}

/*
 * libldap has one error code for a closed port, a hang-up, a bad certificate and a reply that is
 * too long. A layer under TLS tells them apart. A process has one session.
 */
static struct {
    bool connected;
    bool heard;
    bool hung_up;
} peer;

static ber_slen_t watch_read(Sockbuf_IO_Desc *layer, void *buffer, ber_len_t size)
{
    const ber_slen_t got = LBER_SBIOD_READ_NEXT(layer, buffer, size);

    peer.heard |= got > 0;
    peer.hung_up |= (got == 0 && size > 0) || (got < 0 && errno == ECONNRESET);
    return got;
}

static ber_slen_t watch_write(Sockbuf_IO_Desc *layer, void *buffer, ber_len_t size)
{
    const ber_slen_t sent = LBER_SBIOD_WRITE_NEXT(layer, buffer, size);

    peer.hung_up |= sent < 0 && (errno == ECONNRESET || errno == EPIPE);
    return sent;
}

static int pass_control(Sockbuf_IO_Desc *layer, int option, void *argument)
{
    return LBER_SBIOD_CTRL_NEXT(layer, option, argument);
}

static int note_connected(LDAP *session, Sockbuf *socket, LDAPURLDesc *server,
                          struct sockaddr *address, struct ldap_conncb *hooks)
{
    static Sockbuf_IO watcher = {
        .sbi_ctrl = pass_control, .sbi_read = watch_read, .sbi_write = watch_write};
    ber_len_t most = REPLY_MAX;

    (void)session, (void)server, (void)address, (void)hooks;
    peer.connected = true;
    return ber_sockbuf_ctrl(socket, LBER_SB_OPT_SET_MAX_INCOMING, &most) == 1
               ? ber_sockbuf_add_io(socket, &watcher, LBER_SBIOD_LEVEL_PROVIDER + 1, NULL)
               : -1;
}

/* A server that cannot serve just now has said nothing about this host or the user. */
static enum verdict verdict_on(int code)
{
    return code == LDAP_BUSY || code == LDAP_UNAVAILABLE ||
                   (code == LDAP_SERVER_DOWN && peer.hung_up)
               ? UNREACHABLE
               : REFUSED;
}

static void note_closed(LDAP *session, Sockbuf *socket, struct ldap_conncb *hooks)
{
    (void)session, (void)socket, (void)hooks;
}

static bool set(LDAP *session, int option, const void *value)
{
    return ldap_set_option(session, option, value) == LDAP_OPT_SUCCESS;
}

static bool set_up_tls(LDAP *session, const struct configuration *configuration)
{
    const bool identified = configuration->client_key[0] != '\0';

    return set(session, LDAP_OPT_X_TLS_REQUIRE_CERT, &(int){LDAP_OPT_X_TLS_HARD}) &&
           set(session, LDAP_OPT_X_TLS_REQUIRE_SAN, &(int){LDAP_OPT_X_TLS_TRY}) &&
           set(session, LDAP_OPT_X_TLS_PROTOCOL_MIN, &(int){LDAP_OPT_X_TLS_PROTOCOL_TLS1_2}) &&
           set(session, LDAP_OPT_X_TLS_CACERTFILE, configuration->ca_file) &&
           (!identified ||
            (set(session, LDAP_OPT_X_TLS_CERTFILE, configuration->client_certificate) &&
             set(session, LDAP_OPT_X_TLS_KEYFILE, configuration->client_key))) &&
           set(session, LDAP_OPT_X_TLS_NEWCTX, &(int){0});
}

static bool set_up(LDAP *session, const struct configuration *configuration, struct fi_fault *fault)
{
    if (!set(session, LDAP_OPT_PROTOCOL_VERSION, &(int){LDAP_VERSION3}) ||
        !set(session, LDAP_OPT_REFERRALS, LDAP_OPT_OFF))
        return fi_failf(fault, FI_SYSTEM_ERROR, "libldap refused an option");
    return set_up_tls(session, configuration) ||
           fi_failf(fault, FI_BAD_SETTING,
                    "cannot set TLS up; check that ca_file and any client files are in PEM form");
}

/* Whoever can write the CA file can pose as the directory. */
static bool check_ca_file(const char *path, struct fi_fault *fault)
{
    struct fi_file file;
    const bool ok = fi_trusted_read(&file, path, CA_FILE_MAX, fault) &&
                    (file.text != NULL ||
                     fi_failf(fault, FI_BAD_SETTING, "%s does not exist", fi_shown(path).text));

    fi_file_free(&file);
    return ok || fi_fail_at(fault, "ca_file");
}

/* A screen locker may not read the host's key, and so is as good as offline. */
static bool check_client_key(const char *path, enum verdict *verdict, struct fi_fault *fault)
{
    const struct fi_shown shown = fi_shown(path);

    if (path[0] == '\0' || access(path, R_OK) == 0)
        return true;
    if (errno == EACCES)
        *verdict = UNREACHABLE;
    return fi_fail_errno(fault, FI_FILE_UNREADABLE, "cannot read client_key %s", shown.text);
}

static bool secure(LDAP *session, const char *uri, enum verdict *verdict, struct fi_fault *fault)
{
    /* libldap keeps this address for as long as the session, and a process has one session. */
    static struct ldap_conncb hooks = {note_connected, note_closed, NULL};

    if (!set(session, LDAP_OPT_CONNECT_CB, &hooks))
        return fi_failf(fault, FI_SYSTEM_ERROR, "libldap refused an option");
    const bool direct = strncasecmp(uri, "ldaps:", 6) == 0;
    const int code = direct ? ldap_connect(session) : ldap_start_tls_s(session, NULL, NULL);
    if (code == LDAP_SUCCESS && ldap_tls_inplace(session))
        return true;
    *verdict = UNREACHABLE;
    if (!peer.connected)
        return fi_failf(fault, FI_REGISTRY_DOWN, "cannot connect");
    /* Once a certificate may have been seen, a hang-up may be the answer to our refusing it. */
    if (!peer.heard && peer.hung_up)
        return fi_failf(fault, FI_REGISTRY_DOWN, "it closed the connection without a word");
    if (code == LDAP_BUSY || code == LDAP_UNAVAILABLE)
        return connection_fail(session, code, "cannot start TLS", fault);
    *verdict = REFUSED;
    return fi_failf(fault, FI_REGISTRY_DOWN,
                    "TLS failed; it needs a current certificate for this name, issued by ca_file");
}

static bool bind_as_host(LDAP *session, enum verdict *verdict, struct fi_fault *fault)
{
    char nothing[] = "";
    const int code =
        ldap_sasl_bind_s(session, "", "EXTERNAL", &(struct berval){0, nothing}, NULL, NULL, NULL);

    *verdict = verdict_on(code);
    return code == LDAP_SUCCESS ||
           connection_fail(session, code, "client_certificate was not accepted", fault);
}

/* Gives a session that is under verified TLS, or NULL and why not. */
static LDAP *connection_open(const struct configuration *configuration, const char *uri,
                             enum verdict *verdict, struct fi_fault *fault)
{
    LDAP *session = NULL;

    *verdict = REFUSED;
    if (!check_ca_file(configuration->ca_file, fault) ||
        !check_client_key(configuration->client_key, verdict, fault))
        return NULL;
    if (ldap_initialize(&session, uri) != LDAP_SUCCESS) {
        fi_failf(fault, FI_SYSTEM_ERROR, "cannot start libldap");
        return NULL;
    }
    if (set_up(session, configuration, fault) && secure(session, uri, verdict, fault) &&
        (configuration->client_key[0] == '\0' || bind_as_host(session, verdict, fault)))
        return session;
    ldap_unbind_ext_s(session, NULL, NULL);
    return NULL;
}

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

    if (!make_filter(filter, lookup)) {
        fi_fail(fault, FI_NO_MEMORY);
        return REFUSED;
    }
    entry_attributes(&wanted, question);
    const int code = ldap_search_ext_s(session, question->base, LDAP_SCOPE_SUBTREE, filter,
                                       wanted.list, 0, NULL, NULL, NULL, ENTRIES_WANTED, &result);
    /* Stops the timer: once the directory has spoken, lateness must not bring the cache back. */
    alarm(0);
    enum verdict verdict = verdict_on(code);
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
