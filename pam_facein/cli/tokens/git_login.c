#include "pam_facein/cli/tokens/git_login.h"

#include <sodium.h>
#include <string.h>

#include "common/base/escape.h"
#include "pam_facein/cli/tokens/scan.h"

struct key {
    char text[32];
};

/* GIT_URL, and then GIT_URL_2. */
static struct key key_of(const char *field, size_t index)
{
    struct key key = {""};

    fi_append(key.text, sizeof key.text, "GIT_%s", field);
    if (index > 0)
        fi_append(key.text, sizeof key.text, "_%zu", index + 1);
    return key;
}

bool git_login_locate(struct git_login *login, struct fi_span protocol, struct fi_span host,
                      struct fi_span path)
{
    span_take_while(&path, "/");
    while (span_ends_caseless(path, "/"))
        path.length--;
    login->origin[0] = '\0';
    if (!span_begins_with_any(protocol, LETTERS) ||
        !span_is_made_of(protocol, LETTERS DIGITS "+-.") ||
        !span_begins_with_any(host, LETTERS DIGITS "[") ||
        !span_is_made_of(host, LETTERS DIGITS "-._:[]") || !fi_printable(path) ||
        !fi_append(login->origin, sizeof login->origin, "%.*s://%.*s", SPAN_ARGUMENTS(protocol),
                   SPAN_ARGUMENTS(host)))
        return false;
    lower_ascii(login->origin);
    return fi_span_copy(path, login->path, sizeof login->path);
}

bool git_login_entry_name(struct entry_name *name, const struct git_login *login)
{
    *name = (struct entry_name){"git"};
    return entry_name_append(name, span_after_last(fi_span_of(login->origin), '/'));
}

/* An entry that was set by hand may lack the URL and the user. A bad URL matches no request. */
bool git_login_read(struct git_login *login, const struct secret *entry, size_t index)
{
    char url[sizeof login->origin + sizeof login->path];
    struct fi_span protocol, host;

    if (index >= GIT_LOGINS_MAX || !secret_value(entry, key_of("PASSWORD", index).text,
                                                 login->password, sizeof login->password))
        return false;
    if (!secret_value(entry, key_of("USERNAME", index).text, login->username,
                      sizeof login->username))
        login->username[0] = '\0';
    if (!secret_value(entry, key_of("URL", index).text, url, sizeof url)) {
        url[0] = '\0';
        fi_append(url, sizeof url, "https://%s", entry->name + strlen("git/"));
    }
    struct fi_span rest = fi_span_of(url);

    fi_span_split(&rest, ':', &protocol);
    span_take_while(&rest, "/");
    fi_span_split(&rest, '/', &host);
    if (!git_login_locate(login, protocol, host, rest))
        login->origin[0] = login->path[0] = '\0';
    return true;
}

static bool write_login(struct secret *entry, const struct git_login *login, size_t index,
                        struct fi_fault *fault)
{
    char url[sizeof login->origin + sizeof login->path] = "";

    if (index == GIT_LOGINS_MAX)
        return fi_failf(fault, FI_BAD_INPUT, "a host may have at most %d logins; remove some",
                        GIT_LOGINS_MAX);
    fi_append(url, sizeof url, "%s%s%s", login->origin, login->path[0] != '\0' ? "/" : "",
              login->path);
    return secret_add_variable(entry, key_of("URL", index).text, fi_span_of(url), fault) &&
           secret_add_variable(entry, key_of("USERNAME", index).text, fi_span_of(login->username),
                               fault) &&
           secret_add_variable(entry, key_of("PASSWORD", index).text, fi_span_of(login->password),
                               fault);
}

bool git_login_add(struct secret *entry, const struct git_login *login, bool *clashes,
                   struct fi_fault *fault)
{
    struct git_login other;
    bool known = false;
    size_t index = 0;

    while (!known && git_login_read(&other, entry, index)) {
        known = strcmp(other.origin, login->origin) == 0 && strcmp(other.path, login->path) == 0 &&
                strcmp(other.username, login->username) == 0;
        index++;
    }
    *clashes = known && strcmp(other.password, login->password) != 0;
    sodium_memzero(&other, sizeof other);
    return known || write_login(entry, login, index, fault);
}

/* Only a line feed ends a line, as in git: a URL can smuggle in a carriage return. */
bool git_request_parse(struct git_login *sought, struct fi_span text)
{
    struct fi_span protocol = fi_span_of("");
    struct fi_span host = protocol, path = protocol, username = protocol;
    struct fi_span line, key;

    while (text.length > 0) {
        fi_span_split(&text, '\n', &line);
        if (!fi_span_split(&line, '=', &key))
            break;
        if (fi_span_is_exactly(key, "protocol"))
            protocol = line;
        else if (fi_span_is_exactly(key, "host"))
            host = line;
        else if (fi_span_is_exactly(key, "path"))
            path = line;
        else if (fi_span_is_exactly(key, "username"))
            username = line;
    }
    return git_login_locate(sought, protocol, host, path) &&
           fi_span_copy(username, sought->username, sizeof sought->username);
}

static bool agree_if_both_given(const char *a, const char *b)
{
    return a[0] == '\0' || b[0] == '\0' || strcmp(a, b) == 0;
}

static bool find(const struct git_login *sought, const struct secret *entry, bool by_path,
                 struct git_login *found)
{
    for (size_t index = 0; git_login_read(found, entry, index); index++) {
        if (strcmp(found->origin, sought->origin) == 0 &&
            agree_if_both_given(found->username, sought->username) &&
            (by_path ? strcmp(found->path, sought->path) == 0
                     : agree_if_both_given(found->path, sought->path)) &&
            span_is_one_line(fi_span_of(found->username)) &&
            span_is_one_line(fi_span_of(found->password)))
            return true;
    }
    return false;
}

bool git_request_match(const struct git_login *sought, const struct secret *entry,
                       struct git_login *found)
{
    return (sought->path[0] != '\0' && find(sought, entry, true, found)) ||
           find(sought, entry, false, found);
}
