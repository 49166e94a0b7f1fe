/* docker's config.json. Go matches the names of its fields in either case. */
#include <jansson.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/escape.h"
#include "pam_facein/cli/tokens/formats.h"
#include "pam_facein/cli/tokens/helpers.h"
#include "pam_facein/cli/tokens/scan.h"

#define HUB "index.docker.io"
#define STORE "credsStore"

struct reader {
    struct plan *plan;
    struct fi_span text;
    json_t *root;
};

static bool has_path(struct fi_span path)
{
    return span_ends_caseless(path, "/.docker/config.json");
}

static bool has_first_line(struct fi_span line)
{
    return span_begins_with_any(line, "{");
}

/* docker goes by the host alone, but keeps the tokens of a web login at paths under the Hub's. */
bool docker_entry_name(struct entry_name *name, struct fi_span address)
{
    char host[SECRET_NAME_MAX];
    struct fi_span head;

    address = fi_span_trim(address);
    if (!fi_span_skip_caseless(&address, "https://"))
        fi_span_skip_caseless(&address, "http://");
    fi_span_split(&address, '/', &head);
    *name = (struct entry_name){"docker"};
    if (!fi_span_copy(head, host, sizeof host))
        return false;
    lower_ascii(host);
    const bool has_part =
        strcmp(host, HUB) == 0 && fi_span_skip_caseless(&address, "v1/") && address.length > 0;
    return entry_name_append(name, fi_span_of(host)) &&
           (!has_part || entry_name_append(name, address));
}

bool docker_login_add(struct secret *entry, struct fi_span username, struct fi_span password,
                      struct fi_span token, struct fi_fault *fault)
{
    return secret_add_variable(entry, DOCKER_USERNAME, username, fault) &&
           (token.length == 0 || secret_add_variable(entry, DOCKER_TOKEN, token, fault)) &&
           ((token.length > 0 && password.length == 0) ||
            secret_add_variable(entry, DOCKER_PASSWORD, password, fault));
}

/* The name as the object spells it; the last, if it has several spellings. */
static const char *spelling(json_t *object, const char *name)
{
    const char *found = name;
    const char *key;
    json_t *value;

    json_object_foreach(object, key, value)
    {
        if (strcasecmp(key, name) == 0)
            found = key;
    }
    return found;
}

static json_t *field(json_t *object, const char *name)
{
    return json_object_get(object, spelling(object, name));
}

static struct fi_span text_of(const json_t *value)
{
    return fi_span_of(json_is_string(value) ? json_string_value(value) : "");
}

/* Jansson keeps no positions, so the line is where the registry, and then the field, is named. */
static bool refuse(const struct reader *reader, const char *registry, const char *name,
                   const char *cause, struct fi_fault *fault)
{
    struct fi_span rest = reader->text;
    struct fi_span unused;
    char quoted[SECRET_NAME_MAX] = "";

    fi_append(quoted, sizeof quoted, "\"%s\"", registry);
    span_skip_past(&rest, quoted);
    span_skip_past(&rest, name);
    struct fi_lines before =
        fi_lines_over((struct fi_span){reader->text.text, reader->text.length - rest.length});
    while (lines_next_any(&before, &unused))
        continue;
    return plan_refuse(fault, before.number > 0 ? before.number : 1, cause);
}

static bool is_secret_field(const char *name)
{
    return strcasecmp(name, "auth") == 0 || strcasecmp(name, "password") == 0 ||
           strcasecmp(name, "identitytoken") == 0;
}

static bool check_login(const struct reader *reader, const char *registry, json_t *login,
                        struct fi_fault *fault)
{
    const char *key;
    json_t *value;

    if (!json_is_object(login) && !json_is_null(login))
        return refuse(reader, registry, "", "a registry's login must be an object", fault);
    json_object_foreach(login, key, value)
    {
        if (strcasecmp(key, "registrytoken") == 0 && text_of(value).length > 0)
            return refuse(reader, registry, key,
                          "a helper cannot give docker a registrytoken; remove it, and log in",
                          fault);
        if (is_secret_field(key) && !json_is_string(value) && !json_is_null(value))
            return refuse(reader, registry, key, "this field must be a string", fault);
        if (is_secret_field(key) && field(login, key) != value)
            return refuse(reader, registry, key, "this name is given twice; keep one", fault);
    }
    return true;
}

/* A later login for the same host is one that docker passes over. It gets NAME+2, and so on. */
static struct secret *new_entry(const struct reader *reader, const char *registry,
                                struct fi_fault *fault)
{
    struct entry_name first, name;
    bool fits = docker_entry_name(&first, fi_span_of(registry));

    name = first;
    for (size_t number = 2; fits && plan_find(reader->plan, name.text) != NULL; number++) {
        name = first;
        fits = fi_append(name.text, sizeof name.text, "+%zu", number);
    }
    if (fits)
        return plan_entry(reader->plan, name.text, fault);
    refuse(reader, registry, "", "the registry's name is empty or too long", fault);
    return NULL;
}

/* "auth" is USER:PASSWORD in base64, and overrides the two fields of those names. */
static bool seal_login(const struct reader *reader, const char *registry, json_t *login,
                       struct fi_fault *fault)
{
    const struct fi_span auth = text_of(field(login, "auth"));
    const struct fi_span spare = text_of(field(login, "password"));
    struct fi_span username = text_of(field(login, "username"));
    struct fi_span password = spare;
    char decoded[SECRET_TEXT_MAX];
    bool ok = true;

    if (auth.length > 0) {
        password = (struct fi_span){decoded, 0};
        ok = (sodium_base642bin((unsigned char *)decoded, sizeof decoded, auth.text, auth.length,
                                "\r\n ", &password.length, NULL,
                                sodium_base64_VARIANT_ORIGINAL) == 0 &&
              fi_span_split(&password, ':', &username)) ||
             refuse(reader, registry, spelling(login, "auth"),
                    "this registry's \"auth\" is not USER:PASSWORD in base64; remove it, and log "
                    "in again",
                    fault);
    }
    struct secret *const entry = ok ? new_entry(reader, registry, fault) : NULL;

    ok = entry != NULL &&
         docker_login_add(entry, username, password, text_of(field(login, "identitytoken")),
                          fault) &&
         (spare.length == 0 || span_equal(spare, password) ||
          plan_set_aside(reader->plan, "docker", spare, fault));
    sodium_memzero(decoded, sizeof decoded);
    return ok;
}

static bool holds_secret(json_t *login)
{
    const char *key;
    json_t *value;

    json_object_foreach(login, key, value)
    {
        if (is_secret_field(key) && text_of(value).length > 0)
            return true;
    }
    return false;
}

static void strip(json_t *login)
{
    const char *key;
    json_t *value;
    void *next;

    json_object_foreach_safe(login, next, key, value)
    {
        if (is_secret_field(key) || strcasecmp(key, "username") == 0)
            json_object_del(login, key);
    }
}

/* An empty helper for a registry means the file itself, and overrides the store. */
static bool point_at_us(const struct reader *reader, const char *registry, struct fi_fault *fault)
{
    json_t *const helpers = field(reader->root, "credHelpers");
    json_t *const holder = json_object_get(helpers, registry) != NULL ? helpers : reader->root;
    const char *const name = holder == helpers ? registry : spelling(holder, STORE);
    const struct fi_span helper = text_of(json_object_get(holder, name));

    if (helper.length == 0)
        return json_object_set_new(holder, name, json_string(DOCKER_HELPER_NAME)) == 0 ||
               fi_fail(fault, FI_NO_MEMORY);
    if (!fi_span_is_exactly(helper, DOCKER_HELPER_NAME))
        buffer_print(&reader->plan->notes,
                     "For %s docker goes on asking \"%s\", as the file tells it to.\n",
                     fi_shown(registry).text, fi_shown_span(helper).text);
    return true;
}

/* What docker looks for first: a bare host, but for the Hub a URL. */
static bool is_preferred(const char *registry)
{
    return strcmp(registry, "https://" HUB "/v1/") == 0 ||
           (strchr(registry, '/') == NULL && strcmp(registry, HUB) != 0);
}

/* The preferred logins are taken in a pass of their own, and so get the names that docker asks for.
 */
static bool read_logins(const struct reader *reader, json_t *logins, bool preferred,
                        struct fi_fault *fault)
{
    const char *registry;
    json_t *login;

    json_object_foreach(logins, registry, login)
    {
        if (is_preferred(registry) != preferred)
            continue;
        if (!check_login(reader, registry, login, fault))
            return false;
        if (!holds_secret(login))
            continue;
        if (!seal_login(reader, registry, login, fault) || !point_at_us(reader, registry, fault))
            return false;
        strip(login);
    }
    return true;
}

/* Jansson's own message quotes the text. */
static json_t *parse(struct fi_span text, struct fi_fault *fault)
{
    json_error_t error;

    fi_span_skip_caseless(&text, BYTE_ORDER_MARK);
    if (fi_span_trim(text).length == 0)
        text = fi_span_of("{}");
    json_t *const root = json_loadb(text.text, text.length, JSON_REJECT_DUPLICATES, &error);

    if (root == NULL)
        plan_refuse(fault, error.line > 0 ? (size_t)error.line : 1,
                    json_error_code(&error) == json_error_duplicate_key
                        ? "this name is given twice; keep one"
                        : "not valid JSON in UTF-8; look there for a comment, a comma too many or "
                          "a missing quote");
    return root;
}

static bool write_back(const struct reader *reader, struct fi_fault *fault)
{
    char *const text = json_dumps(reader->root, JSON_INDENT(2));

    if (text == NULL)
        return fi_fail(fault, FI_NO_MEMORY);
    buffer_print(&reader->plan->rewritten, "%s\n", text);
    free(text);
    return true;
}

static bool check_shape(const struct reader *reader, struct fi_fault *fault)
{
    json_t *const logins = field(reader->root, "auths");
    const char *key;
    json_t *value;

    if (!json_is_object(reader->root) ||
        (logins == NULL && !has_path(fi_span_of(reader->plan->path))))
        return fi_failf(fault, FI_BAD_INPUT,
                        "this JSON is not docker's config.json; seal its tokens with "
                        "'facein secret set'");
    json_object_foreach(reader->root, key, value)
    {
        if (strcasecmp(key, "auths") == 0 &&
            (value != logins || !(json_is_object(value) || json_is_null(value))))
            return refuse(reader, key, "", "\"auths\" must be one object", fault);
    }
    return true;
}

static bool read_file(struct plan *plan, struct fi_span text, struct fi_fault *fault)
{
    const struct reader reader = {plan, text, parse(text, fault)};
    json_t *const logins = field(reader.root, "auths");
    const bool ok = reader.root != NULL && check_shape(&reader, fault) &&
                    read_logins(&reader, logins, true, fault) &&
                    read_logins(&reader, logins, false, fault) && write_back(&reader, fault);

    json_decref(reader.root);
    return ok;
}

bool docker_saves_in_clear(struct fi_span text)
{
    struct fi_fault ignored;
    json_t *const root = parse(text, &ignored);
    bool in_clear = root != NULL && text_of(field(root, STORE)).length == 0;
    const char *registry;
    json_t *helper;

    json_object_foreach(field(root, "credHelpers"), registry, helper)
    {
        in_clear |= text_of(helper).length == 0;
    }
    json_decref(root);
    return in_clear;
}

const struct token_format docker_format = {
    .has_path = has_path, .has_first_line = has_first_line, .read = read_file};
