/* /etc/facein/ldap.conf; see facein-ldap(8). */
#include "pam_facein/ldap/lookup.h"

#include <stddef.h>
#include <string.h>

#include "common/base/escape.h"
#include "common/base/paths.h"
#include "common/settings/settings.h"

#define CONFIGURATION_PATH FI_ETC_DIRECTORY "/ldap.conf"
#define DEFAULT_TIMEOUT 6 /* leaves time for the cache within the module's registry_timeout */
#define DAY 86400
#define CACHE_DAYS_MAX 365
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static bool check_path(const char *value, struct fi_fault *fault)
{
    return value[0] == '/' || fi_failf(fault, FI_BAD_SETTING, "give an absolute path");
}

static bool check_base(const char *value, struct fi_fault *fault)
{
    LDAPDN parsed = NULL;
    const int code = ldap_str2dn(value, &parsed, LDAP_DN_FORMAT_LDAP);

    ldap_dnfree(parsed);
    return code == LDAP_SUCCESS ||
           fi_failf(fault, FI_BAD_SETTING, "give a name such as ou=people,dc=example,dc=com");
}

/* A filter must be one bracketed whole, so that it can only narrow the search for the user. */
static bool check_filter(const char *value, struct fi_fault *fault)
{
    size_t depth = 0, at = 0;

    if (value[0] == '(') {
        do {
            depth += value[at] == '(';
            depth -= value[at] == ')';
        } while (value[++at] != '\0' && depth > 0);
    }
    return (depth == 0 && value[at] == '\0') ||
           fi_failf(fault, FI_BAD_SETTING,
                    "give one filter in brackets, like (objectClass=person)");
}

static bool check_attribute(const char *value, struct fi_fault *fault)
{
    return value[strspn(value, LETTERS "0123456789-")] == '\0' ||
           fi_failf(fault, FI_BAD_SETTING, "give one attribute's name, such as uid");
}

static bool check_rp_id(const char *value, struct fi_fault *fault)
{
    struct fi_credential unused;

    return fi_credential_set_rp_id(&unused, fi_span_of(value), fault);
}

static bool check_ssh_rp_id(const char *value, struct fi_fault *fault)
{
    return strncmp(value, "ssh:", 4) == 0
               ? check_rp_id(value, fault)
               : fi_failf(fault, FI_BAD_SETTING, "give the keys' application, usually \"ssh:\"");
}

static bool is_server(const char *uri)
{
    LDAPURLDesc *parts = NULL;

    if (ldap_url_parse(uri, &parts) != LDAP_URL_SUCCESS)
        return false;
    const bool ok =
        (strcmp(parts->lud_scheme, "ldaps") == 0 || strcmp(parts->lud_scheme, "ldap") == 0) &&
        parts->lud_host != NULL && parts->lud_host[0] != '\0' &&
        (parts->lud_dn == NULL || parts->lud_dn[0] == '\0') && strchr(uri, '?') == NULL;
    ldap_free_urldesc(parts);
    return ok;
}

static bool add_server(struct configuration *configuration, struct fi_span uri,
                       struct fi_fault *fault)
{
    if (configuration->server_count == SERVERS_MAX)
        return fi_failf(fault, FI_BAD_SETTING, "name %d servers at most", SERVERS_MAX);
    char *const server = configuration->servers[configuration->server_count++];
    return (fi_span_copy(uri, server, VALUE_SIZE) && is_server(server)) ||
           fi_failf(fault, FI_BAD_SETTING,
                    "\"%s\" is not ldaps://HOST[:PORT] or ldap://HOST[:PORT]",
                    fi_shown_span(uri).text);
}

static bool read_servers(struct configuration *configuration, struct fi_span value,
                         struct fi_fault *fault)
{
    while (value.length > 0) {
        struct fi_span group, uri;

        fi_span_split(&value, ',', &group);
        while (fi_span_word(&group, &uri)) {
            if (!add_server(configuration, uri, fault))
                return false;
        }
    }
    return true;
}

/* A whole number of seconds, or of the unit that follows it. */
static bool read_duration(struct fi_span text, uint32_t most, uint32_t *seconds)
{
    static const struct {
        const char *suffix;
        uint32_t seconds;
    } units[] = {{"s", 1}, {"m", 60}, {"h", 3600}, {"d", DAY}};
    const struct fi_span last = {text.text + text.length - 1, 1};
    uint32_t unit = 1;
    uint64_t count;

    for (size_t i = 0; i < FI_COUNT(units); i++) {
        if (fi_span_is_caseless(last, units[i].suffix)) {
            unit = units[i].seconds;
            text.length--;
        }
    }
    if (!fi_span_number(fi_span_trim(text), most / unit, &count))
        return false;
    *seconds = (uint32_t)count * unit;
    return true;
}

static bool read_timeout(struct configuration *configuration, struct fi_span value,
                         struct fi_fault *fault)
{
    return (read_duration(value, FI_SECONDS_MAX, &configuration->timeout) &&
            configuration->timeout > 0) ||
           fi_failf(fault, FI_BAD_SETTING, "give 1 to %d seconds", FI_SECONDS_MAX);
}

static bool read_cache_max_age(struct configuration *configuration, struct fi_span value,
                               struct fi_fault *fault)
{
    return read_duration(value, CACHE_DAYS_MAX * DAY, &configuration->cache_max_age) ||
           fi_failf(fault, FI_BAD_SETTING, "give 0, or a time up to %dd such as 90m, 12h or 7d",
                    CACHE_DAYS_MAX);
}

#define TEXT(member, checker) .offset = offsetof(struct configuration, member), .check = (checker)

/* A setting either has a reader of its own, or is text that is checked and kept at an offset. */
static const struct setting {
    const char *name;
    bool (*read)(struct configuration *configuration, struct fi_span value, struct fi_fault *fault);
    bool (*check)(const char *value, struct fi_fault *fault);
    size_t offset;
} settings[] = {
    {"uri", .read = read_servers},
    {"base", TEXT(question.base, check_base)},
    {"ca_file", TEXT(ca_file, check_path)},
    {"filter", TEXT(question.filter, check_filter)},
    {"user_attribute", TEXT(question.user_attribute, check_attribute)},
    {"timeout", .read = read_timeout},
    {"cache_max_age", .read = read_cache_max_age},
    {"client_certificate", TEXT(client_certificate, check_path)},
    {"client_key", TEXT(client_key, check_path)},
    {"passkey_rp", TEXT(question.passkey_rp, check_rp_id)},
    {"ipa_passkey_rp", TEXT(question.ipa_passkey_rp, check_rp_id)},
    {"ssh_key_rp", TEXT(question.ssh_key_rp, check_ssh_rp_id)},
};

static bool apply(struct configuration *configuration, const struct setting *setting,
                  struct fi_span value, struct fi_fault *fault)
{
    char *const text = (char *)configuration + setting->offset;

    if (value.length >= 2 && value.text[0] == '"' && value.text[value.length - 1] == '"')
        value = (struct fi_span){value.text + 1, value.length - 2};
    if (value.length == 0)
        return fi_failf(fault, FI_BAD_SETTING, "give a value after \"=\", or remove the line");
    if (setting->read != NULL)
        return setting->read(configuration, value, fault);
    if (!fi_span_copy(value, text, VALUE_SIZE))
        return fi_failf(fault, FI_BAD_SETTING, "give under %d bytes", VALUE_SIZE);
    return setting->check(text, fault);
}

static bool read_line(struct configuration *configuration, struct fi_span line,
                      struct fi_fault *fault)
{
    struct fi_nearest nearest = {0};

    if (memchr(line.text, '\0', line.length) != NULL)
        return fi_failf(fault, FI_BAD_SETTING, "this is not plain text; save the file as UTF-8");
    fi_span_split(&line, '=', &nearest.typed);
    nearest.typed = fi_span_trim(nearest.typed);
    for (size_t i = 0; i < FI_COUNT(settings); i++) {
        if (fi_span_is_caseless(nearest.typed, settings[i].name))
            return apply(configuration, &settings[i], fi_span_trim(line), fault) ||
                   fi_fail_at(fault, "%s", settings[i].name);
        fi_nearest_offer(&nearest, settings[i].name);
    }
    return fi_failf(fault, FI_BAD_SETTING, "unknown setting \"%s\"%s",
                    fi_shown_span(nearest.typed).text,
                    fi_nearest_advice(&nearest, "", "=VALUE", "; see facein-ldap(8)").text);
}

static const char *missing_setting(const struct configuration *configuration)
{
    const bool has_certificate = configuration->client_certificate[0] != '\0';
    const bool has_key = configuration->client_key[0] != '\0';

    if (configuration->server_count == 0)
        return "uri";
    if (configuration->question.base[0] == '\0')
        return "base";
    if (configuration->ca_file[0] == '\0')
        return "ca_file";
    if (has_certificate != has_key)
        return has_key ? "client_certificate" : "client_key";
    return NULL;
}

static bool parse(struct configuration *configuration, struct fi_span text, struct fi_fault *fault)
{
    struct fi_lines lines = fi_lines_over(text);
    struct fi_span line;

    while (fi_lines_next(&lines, &line)) {
        if (!read_line(configuration, fi_setting_without_comment(line), fault))
            return fi_fail_at(fault, CONFIGURATION_PATH ":%zu", lines.number);
    }
    const char *const missing = missing_setting(configuration);
    return missing == NULL ||
           fi_failf(fault, FI_BAD_SETTING, CONFIGURATION_PATH " needs %s=; see facein-ldap(8)",
                    missing);
}

bool configuration_load(struct configuration *configuration, struct fi_fault *fault)
{
    struct fi_file file;

    *configuration = (struct configuration){
        .question = {.filter = "(objectClass=posixAccount)", .user_attribute = "uid"},
        .timeout = DEFAULT_TIMEOUT,
    };
    const bool ok =
        fi_trusted_read(&file, CONFIGURATION_PATH, FI_CONFIGURATION_MAX, fault) &&
        (file.text != NULL || fi_failf(fault, FI_BAD_SETTING,
                                       CONFIGURATION_PATH " does not exist; see facein-ldap(8)")) &&
        parse(configuration, fi_file_span(&file), fault);
    fi_file_free(&file);
    return ok;
}
