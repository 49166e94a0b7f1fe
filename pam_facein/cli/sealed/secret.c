#include "pam_facein/cli/sealed/secret.h"

#include <sodium.h>
#include <string.h>

#include "common/base/escape.h"

#define HEADING "# facein-secret "
#define VERSION "1"
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define LETTERS CAPITALS "abcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"
#define KEY_SIZE 256
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Between double quotes, a backslash and one of the second stand for one of the first. */
static const char escaped_bytes[] = "\n\r\t\"\\";
static const char escape_letters[] = "nrt\"\\";

struct variable {
    char key[KEY_SIZE];
    char value[SECRET_TEXT_MAX + 1];
};

static bool is_among(char c, const char *set)
{
    return c != '\0' && strchr(set, c) != NULL;
}

static bool consists_of(struct fi_span text, const char *set)
{
    for (size_t i = 0; i < text.length; i++) {
        if (!is_among(text.text[i], set))
            return false;
    }
    return true;
}

static bool is_name_part(struct fi_span part)
{
    const size_t suffix = strlen(SECRET_SUFFIX);

    return part.length > 0 && consists_of(part, SECRET_NAME_CHARACTERS) &&
           !is_among(part.text[0], ".-") &&
           (part.length < suffix ||
            memcmp(part.text + part.length - suffix, SECRET_SUFFIX, suffix) != 0);
}

bool secret_check_name(const char *name, struct fi_fault *fault)
{
    struct fi_span rest = fi_span_of(name);
    struct fi_span part;

    if (rest.length > SECRET_NAME_MAX)
        return fi_failf(fault, FI_BAD_INPUT, "an entry's name has at most %d characters",
                        SECRET_NAME_MAX);
    for (bool more = true; more;) {
        more = fi_span_split(&rest, '/', &part);
        /* An = suggests NAME=token, which must not be repeated. */
        if (!is_name_part(part))
            return fi_failf(
                fault, FI_BAD_INPUT,
                "\"%s\" cannot name an entry; use letters, digits and %%+-.:@_, with / "
                "between parts that neither begin with . or - nor end in " SECRET_SUFFIX,
                strchr(name, '=') != NULL ? "...=..." : fi_shown(name).text);
        if (part.text == name && fi_span_is_caseless(part, SECRET_RESERVED))
            return fi_failf(fault, FI_BAD_INPUT,
                            "the name " SECRET_RESERVED " is FaceIn's own; choose another");
    }
    return true;
}

static void name_empty(struct secret *secret, const char *name)
{
    secret->name[0] = secret->text[0] = '\0';
    secret->length = 0;
    fi_append(secret->name, sizeof secret->name, "%s", name);
}

bool secret_begin(struct secret *secret, const char *name, struct fi_fault *fault)
{
    name_empty(secret, name);
    return secret_check_name(name, fault);
}

bool secret_add(struct secret *secret, struct fi_span text, struct fi_fault *fault)
{
    if (text.length > SECRET_TEXT_MAX - secret->length)
        return fi_failf(fault, FI_BAD_INPUT, "%s would pass an entry's limit of %zu KiB; split it",
                        secret->name, SECRET_TEXT_MAX / 1024);
    if (text.length > 0)
        memcpy(secret->text + secret->length, text.text, text.length);
    secret->length += text.length;
    secret->text[secret->length] = '\0';
    return true;
}

/* Programs that read .env files take dots and dashes too. */
static bool is_key(struct fi_span key)
{
    return key.length > 0 && key.length < KEY_SIZE && is_among(key.text[0], LETTERS) &&
           consists_of(key, LETTERS DIGITS ".-");
}

static bool is_capital_key(struct fi_span key)
{
    return is_key(key) && consists_of(key, CAPITALS DIGITS);
}

static bool needs_quotes(struct fi_span value)
{
    return value.length == 0 || fi_span_trim(value).length != value.length ||
           is_among(value.text[0], "\"'=") || !fi_printable(value);
}

static bool add_quoted(struct secret *secret, struct fi_span value, struct fi_fault *fault)
{
    bool ok = secret_add(secret, fi_span_of("\""), fault);

    for (size_t i = 0; ok && i < value.length; i++) {
        const char *const special = strchr(escaped_bytes, value.text[i]);

        if (special != NULL)
            ok = secret_add(secret, fi_span_of("\\"), fault) &&
                 secret_add(secret, (struct fi_span){&escape_letters[special - escaped_bytes], 1},
                            fault);
        else
            ok = secret_add(secret, (struct fi_span){&value.text[i], 1}, fault);
    }
    return ok && secret_add(secret, fi_span_of("\""), fault);
}

bool secret_add_variable(struct secret *secret, const char *key, struct fi_span value,
                         struct fi_fault *fault)
{
    if (!is_key(fi_span_of(key)))
        return fi_failf(fault, FI_BAD_INPUT,
                        "a variable's name is up to %d letters, digits and _.-, and begins with a "
                        "letter or _",
                        KEY_SIZE - 1);
    if (value.length > 0 && memchr(value.text, '\0', value.length) != NULL)
        return fi_failf(fault, FI_BAD_INPUT, "a variable cannot hold a NUL byte");
    /* Without quotes, a lone line with another key could be taken for a bare value. */
    const bool quoted = needs_quotes(value) || !is_capital_key(fi_span_of(key));
    return secret_add(secret, fi_span_of(key), fault) &&
           secret_add(secret, fi_span_of("="), fault) &&
           (quoted ? add_quoted(secret, value, fault) : secret_add(secret, value, fault)) &&
           secret_add(secret, fi_span_of("\n"), fault);
}

bool secret_equal(const struct secret *a, const struct secret *b)
{
    return strcmp(a->name, b->name) == 0 && a->length == b->length &&
           sodium_memcmp(a->text, b->text, a->length) == 0;
}

void secret_wipe(struct secret *secret)
{
    sodium_memzero(secret, sizeof *secret);
}

static bool unescape(char *out, struct fi_span text)
{
    for (size_t i = 0; i < text.length; i++) {
        if (text.text[i] == '"' || text.text[i] == '\0' ||
            (text.text[i] == '\\' && i + 1 == text.length))
            return false;
        if (text.text[i] == '\\' && is_among(text.text[i + 1], escape_letters))
            *out++ = escaped_bytes[strchr(escape_letters, text.text[++i]) - escape_letters];
        else
            *out++ = text.text[i];
    }
    *out = '\0';
    return true;
}

static bool split_line(struct fi_span line, struct fi_span *key, struct fi_span *value)
{
    struct fi_span head, first;
    const bool assigns = fi_span_split(&line, '=', &head);

    *key = fi_span_trim(head);
    *value = fi_span_trim(line);
    if (fi_span_word(&head, &first) && fi_span_is_caseless(first, "export") &&
        fi_span_trim(head).length > 0)
        *key = fi_span_trim(head);
    return assigns && is_key(*key);
}

static bool parse_line(struct variable *variable, struct fi_span line)
{
    struct fi_span key, value;

    if (!split_line(line, &key, &value) || !fi_span_copy(key, variable->key, KEY_SIZE))
        return false;
    if (value.length == 0 || !is_among(value.text[0], "\"'"))
        return fi_span_copy(value, variable->value, sizeof variable->value);
    if (value.length < 2 || value.text[value.length - 1] != value.text[0])
        return false;
    const struct fi_span inside = {value.text + 1, value.length - 2};
    return value.text[0] == '"' ? unescape(variable->value, inside)
                                : fi_span_copy(inside, variable->value, sizeof variable->value);
}

/* A token can hold an =, and in base64 it often ends in one. */
static bool plainly_assigns(struct fi_span line)
{
    struct fi_span key, value;

    return split_line(line, &key, &value) && !consists_of(value, "=") &&
           (is_capital_key(key) || value.text[0] == '"');
}

/* An entry that is named like a variable may hold just its value. */
static bool parse_bare(struct variable *variable, const struct secret *secret)
{
    const char *const slash = strrchr(secret->name, '/');
    const struct fi_span name = fi_span_of(slash != NULL ? slash + 1 : secret->name);
    struct fi_span line = {secret->text, secret->length};

    fi_span_skip_caseless(&line, BYTE_ORDER_MARK);
    line = fi_span_trim(line);
    return is_capital_key(name) && line.length > 0 &&
           memchr(line.text, '\n', line.length) == NULL && !plainly_assigns(line) &&
           fi_span_copy(name, variable->key, KEY_SIZE) &&
           fi_span_copy(line, variable->value, sizeof variable->value);
}

bool secret_each_variable(const struct secret *secret,
                          bool (*visit)(void *context, const char *key, const char *value,
                                        struct fi_fault *fault),
                          void *context, struct fi_fault *fault)
{
    struct fi_lines lines = fi_lines_over((struct fi_span){secret->text, secret->length});
    struct variable variable;
    struct fi_span line;
    const bool bare = parse_bare(&variable, secret);
    bool ok = !bare || visit(context, variable.key, variable.value, fault);

    while (ok && !bare && fi_lines_next(&lines, &line))
        ok = parse_line(&variable, line)
                 ? visit(context, variable.key, variable.value, fault)
                 : fi_failf(fault, FI_BAD_INPUT,
                            "line %zu of %s is not KEY=value, or has a stray quote; mend it with "
                            "'facein secret set'",
                            lines.number, secret->name);
    sodium_memzero(&variable, sizeof variable);
    return ok;
}

struct search {
    const char *key;
    char *value;
    size_t size;
    bool found;
};

static bool take_if_sought(void *context, const char *key, const char *value,
                           struct fi_fault *fault)
{
    struct search *const search = context;

    (void)fault;
    if (strcmp(key, search->key) == 0)
        search->found = fi_span_copy(fi_span_of(value), search->value, search->size);
    return true;
}

bool secret_value(const struct secret *secret, const char *key, char *value, size_t size)
{
    struct search search = {.key = key, .size = size};
    struct fi_fault ignored;

    search.value = value;
    return secret_each_variable(secret, take_if_sought, &search, &ignored) && search.found;
}

bool secret_marked_name(struct fi_span line, struct fi_span *name)
{
    struct fi_span word;

    fi_span_skip_caseless(&line, BYTE_ORDER_MARK);
    line = fi_span_trim(line);
    if (!fi_span_skip_caseless(&line, "#") || !fi_span_split(&line, ':', &word))
        return false;
    *name = fi_span_trim(line);
    return fi_span_is_caseless(fi_span_trim(word), "facein");
}

void secret_write(struct fi_writer *plaintext, const struct secret *secret)
{
    fi_write_raw(plaintext, HEADING VERSION " ", strlen(HEADING VERSION " "));
    fi_write_raw(plaintext, secret->name, strlen(secret->name));
    fi_write_u8(plaintext, '\n');
    fi_write_raw(plaintext, secret->text, secret->length);
}

bool secret_read(struct secret *secret, const char *name, struct fi_span plaintext,
                 struct fi_fault *fault)
{
    struct fi_span heading, version;

    name_empty(secret, name);
    if (!fi_span_split(&plaintext, '\n', &heading) || !fi_span_skip_caseless(&heading, HEADING) ||
        !fi_span_split(&heading, ' ', &version))
        return fi_failf(fault, FI_FILE_DAMAGED,
                        "it is an age file, but does not begin \"" HEADING VERSION " NAME\"");
    if (!fi_span_is_exactly(version, VERSION))
        return fi_failf(fault, FI_FILE_DAMAGED, "its format is a later release's; upgrade FaceIn");
    /* Otherwise renaming a file would send one service's token to another. */
    heading = fi_span_trim(heading);
    if (!fi_span_is_exactly(heading, name))
        return fi_failf(
            fault, FI_FILE_DAMAGED,
            "it was sealed as \"%s\", and opens under no other name; rename its file back",
            fi_shown_span(heading).text);
    return secret_add(secret, plaintext, fault);
}
