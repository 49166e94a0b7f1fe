/* Only addresses that every browser and libcurl read alike are accepted. */
#include "common/formats/web_address.h"

#include <arpa/inet.h>
#include <string.h>

#include "common/base/escape.h"

#define DIGITS "0123456789"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define HTTPS_PORT 443
#define HTTP_PORT 80

static bool consists_of(struct fi_span text, const char *allowed)
{
    for (size_t i = 0; i < text.length; i++) {
        if (text.text[i] == '\0' || strchr(allowed, text.text[i]) == NULL)
            return false;
    }
    return true;
}

static bool is_name(struct fi_span host)
{
    struct fi_span label;

    for (bool more = true; more;) {
        more = fi_span_split(&host, '.', &label);
        if (label.length == 0 || !consists_of(label, LOWER UPPER DIGITS "-"))
            return false;
    }
    return true;
}

static bool is_ipv6(struct fi_span host)
{
    return host.length > 2 && host.text[0] == '[' && host.text[host.length - 1] == ']' &&
           consists_of((struct fi_span){host.text + 1, host.length - 2}, DIGITS "abcdefABCDEF:");
}

static bool is_ipv4(const char *host)
{
    return consists_of(fi_span_of(host), DIGITS ".");
}

static bool is_loopback(const char *host)
{
    uint8_t address[sizeof(struct in_addr)];

    return strcmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0 ||
           (inet_pton(AF_INET, host, address) == 1 && address[0] == IN_LOOPBACKNET);
}

static bool read_origin(struct fi_web_address *address, struct fi_span authority, bool secure)
{
    const uint64_t usual = secure ? HTTPS_PORT : HTTP_PORT;
    const char *const colon = memrchr(authority.text, ':', authority.length);
    struct fi_span host = authority;
    uint64_t port = usual;

    if (colon != NULL && !is_ipv6(authority)) {
        host = fi_span_take(&authority, (size_t)(colon - authority.text));
        fi_span_take(&authority, 1);
        if (!fi_span_number(authority, UINT16_MAX, &port) || port == 0)
            return false;
    }
    if ((!is_name(host) && !is_ipv6(host)) ||
        !fi_span_copy(host, address->host, sizeof address->host))
        return false;
    for (char *letter = address->host; *letter != '\0'; letter++) {
        if (*letter >= 'A' && *letter <= 'Z')
            *letter = LOWER[*letter - 'A'];
    }
    return fi_append(address->origin, sizeof address->origin, "%s://%s", secure ? "https" : "http",
                     address->host) &&
           (port == usual ||
            fi_append(address->origin, sizeof address->origin, ":%u", (unsigned int)port));
}

/* The URL is the origin, a slash and the path. */
static bool read_address(struct fi_web_address *address, struct fi_span text, bool *secure,
                         struct fi_fault *fault)
{
    struct fi_span rest = fi_span_trim(text);
    struct fi_span authority;

    *address = (struct fi_web_address){0};
    *secure = fi_span_skip_caseless(&rest, "https://");
    if (!*secure && !fi_span_skip_caseless(&rest, "http://"))
        return fi_failf(fault, FI_BAD_INPUT, "\"%s\" must start with https://",
                        fi_shown_span(text).text);
    if (text.length >= FI_URL_MAX)
        return fi_failf(fault, FI_BAD_INPUT, "an address must have under %d bytes", FI_URL_MAX);
    fi_span_split(&rest, '/', &authority);
    return (read_origin(address, authority, *secure) &&
            consists_of(rest, LOWER UPPER DIGITS "/-._~%") &&
            fi_append(address->url, sizeof address->url, "%s/%.*s", address->origin,
                      (int)rest.length, rest.text)) ||
           fi_failf(fault, FI_BAD_INPUT,
                    "\"%s\" is not of the form https://HOST[:PORT][/PATH], in ASCII and with no "
                    "'@', '?' or '#'",
                    fi_shown_span(text).text);
}

bool fi_page_parse(struct fi_web_address *page, struct fi_span text, struct fi_fault *fault)
{
    bool secure;

    if (!read_address(page, text, &secure, fault))
        return false;
    return (secure && !is_ipv4(page->host) && page->host[0] != '[') ||
           fi_failf(fault, FI_BAD_INPUT,
                    "\"%s\" cannot have passkeys; use https, and a host name, not an IP address",
                    fi_shown_span(text).text);
}

bool fi_relay_parse(struct fi_web_address *relay, struct fi_span text, struct fi_fault *fault)
{
    bool secure;

    if (!read_address(relay, text, &secure, fault))
        return false;
    for (size_t end = strlen(relay->url); relay->url[end - 1] == '/'; end--)
        relay->url[end - 1] = '\0';
    return secure || is_loopback(relay->host) ||
           fi_failf(fault, FI_BAD_INPUT, "\"%s\" must start with https://; http is for loopback",
                    fi_shown_span(text).text);
}
