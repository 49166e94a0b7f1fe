#include "pam_facein/cli/tokens/telltale.h"

#include "common/base/encoding.h"
#include "pam_facein/cli/sealed/secret.h"
#include "pam_facein/cli/tokens/scan.h"

#define WORD LETTERS DIGITS "_-"
#define RANDOM_LENGTH 20
#define GROUPED_LENGTH 32
#define LOOK_AHEAD 256 /* or a long line of names would take quadratic time */
#define OPENSSH_MAGIC "openssh-key-v1"
#define OPENSSH_HEAD 96 /* base64 digits that reach the type of an unencrypted key */

static bool names_a_token(struct fi_span name)
{
    static const char *const endings[] = {
        "token",     "secret",    "password", "passwd",   "passphrase", "_pass",
        "_pw",       "_pwd",      "_pat",     "_key",     "-key",       "apikey",
        "accesskey", "secretkey", "_auth",    "key-data", "key_base",
    };

    if (span_ends_caseless(name, "public_key") || span_ends_caseless(name, "publishable_key"))
        return false;
    for (size_t i = 0; i < FI_COUNT(endings); i++) {
        if (span_ends_caseless(name, endings[i]))
            return true;
    }
    return fi_span_is_caseless(name, "auth") || fi_span_is_caseless(name, "pass");
}

/* AWS's secret keys may begin with a slash, but have 40 characters and no dot. */
static bool is_path(struct fi_span value)
{
    return fi_span_skip_caseless(&value, "~/") || fi_span_skip_caseless(&value, "./") ||
           (span_begins_with_any(value, "/") && (value.length != 40 || span_holds(value, ".")));
}

static bool is_switch(struct fi_span value)
{
    static const char *const words[] = {"true", "false", "yes", "no", "null", "none", "0", "1"};

    for (size_t i = 0; i < FI_COUNT(words); i++) {
        if (fi_span_is_caseless(value, words[i]))
            return true;
    }
    return false;
}

/* Whether what follows a name gives it a value that is neither empty, a reference nor prose. */
static bool assigns_literal(struct fi_span rest)
{
    rest = fi_span_take(&rest, LOOK_AHEAD);
    span_take_while(&rest, "\"' \t");
    const bool colon = span_begins_with_any(rest, ":");
    if (span_take_while(&rest, ":=").length != 1)
        return false;
    rest = fi_span_trim(rest);
    const bool quoted = span_begins_with_any(rest, "\"'");
    const bool literal = span_begins_with_any(rest, "'");
    fi_span_take(&rest, quoted);
    const struct fi_span value = span_take_until(&rest, "\"', \t");

    rest = fi_span_trim(rest);
    if (colon && !quoted && span_begins_with_any(rest, LETTERS))
        return false;
    return value.length > 0 && (literal || !span_begins_with_any(value, "$`")) &&
           (quoted || !span_begins_with_any(value, "#{[(<")) && !is_path(value) &&
           !is_switch(value);
}

static bool looks_random(struct fi_span word)
{
    struct fi_span after_letters = word;

    span_take_until(&after_letters, DIGITS);
    return word.length >= RANDOM_LENGTH && after_letters.length > 0 &&
           !span_is_made_of(word, DIGITS "_-");
}

static bool has_known_shape(struct fi_span word)
{
    static const char *const prefixes[] = {
        "ghp_", "gho_", "ghu_",     "ghs_",     "github_pat_", "glpat-", "npm_",      "pypi-",
        "hf_",  "sk-",  "sk_live_", "rk_live_", "xoxb-",       "xoxp-",  "dckr_pat_",
    };

    for (size_t i = 0; word.length > RANDOM_LENGTH && i < FI_COUNT(prefixes); i++) {
        if (fi_span_skip_caseless(&word, prefixes[i]))
            return looks_random(word) && !span_holds(word, "nistp");
    }
    return false;
}

static bool is_authorization(struct fi_span name, struct fi_span rest)
{
    if (!fi_span_is_caseless(name, "authorization"))
        return false;
    fi_span_skip_caseless(&rest, "\"");
    if (!fi_span_skip_caseless(&rest, ":"))
        return false;
    span_take_while(&rest, "\" \t");
    span_take_while(&rest, LETTERS);
    return span_take_while(&rest, " ").length > 0 && span_begins_with_any(rest, WORD);
}

/* Takes what stands before the @ of the next URL that has one. */
static bool next_url_login(struct fi_span *line, struct fi_span *login)
{
    while (span_skip_past(line, "://")) {
        *login = span_take_until(line, "@/ \t");
        if (span_begins_with_any(*line, "@"))
            return true;
    }
    return false;
}

static bool has_url_password(struct fi_span line)
{
    struct fi_span login;

    while (next_url_login(&line, &login)) {
        if (span_skip_past(&login, ":") && login.length > 0 && !span_begins_with_any(login, "${<"))
            return true;
    }
    return false;
}

static bool next_word(struct fi_span *line, struct fi_span *word)
{
    span_take_until(line, WORD);
    *word = span_take_while(line, WORD);
    return word->length > 0;
}

static bool begins_private_key(struct fi_span line)
{
    return span_skip_past(&line, "-----BEGIN ") && span_holds(line, "PRIVATE KEY-----");
}

/* FaceIn's own line names an entry, whatever that looks like. */
static bool is_mark(struct fi_span line)
{
    struct fi_span name;

    return secret_marked_name(line, &name);
}

/* Each sign of a token has one of these, and most lines that the doctor reads have none. */
static bool has_punctuation(struct fi_span line)
{
    return span_holds(line, "=") || span_holds(line, ":") || span_holds(line, "_") ||
           span_holds(line, "-");
}

bool telltale_named(struct fi_span line)
{
    struct fi_span word;

    if (!has_punctuation(line) || is_mark(line))
        return false;
    if (has_url_password(line) || begins_private_key(line))
        return true;
    while (next_word(&line, &word)) {
        if ((assigns_literal(line) && names_a_token(word)) || has_known_shape(word) ||
            is_authorization(word, line))
            return true;
    }
    return false;
}

static bool has_random_word(struct fi_span line)
{
    while (line.length > 0) {
        span_take_until(&line, LETTERS DIGITS);
        if (looks_random(span_take_while(&line, LETTERS DIGITS "+_")))
            return true;
    }
    return false;
}

/* A UUID, or base64 with slashes in it. A URL has dots, and so is none. */
static bool has_grouped_word(struct fi_span line)
{
    while (line.length > 0) {
        span_take_until(&line, WORD "+/.~");
        const struct fi_span word = span_take_while(&line, WORD "+/.~");

        if (word.length >= GROUPED_LENGTH && looks_random(word) && !is_path(word) &&
            !span_holds((struct fi_span){word.text, word.length - 1}, "."))
            return true;
    }
    return false;
}

/* A password may begin like a path or a variable. */
static bool assigns_anything(struct fi_span line)
{
    struct fi_span word;

    while (next_word(&line, &word)) {
        span_take_while(&line, " \t");
        if (!names_a_token(word) || !fi_span_skip_caseless(&line, "="))
            continue;
        span_take_while(&line, "\"' \t");
        if (line.length > 0 && !span_begins_caseless(line, "${"))
            return true;
    }
    return false;
}

bool telltale_any(struct fi_span line)
{
    return !is_mark(line) && (has_random_word(line) || has_grouped_word(line) ||
                              assigns_anything(line) || telltale_named(line));
}

bool telltale_git_store(struct fi_span line)
{
    return (span_skip_past(&line, "://") && span_holds(line, "@")) || telltale_named(line);
}

bool telltale_netrc(struct fi_span line)
{
    struct fi_span word;
    bool comment = span_begins_with_any(line, "#");

    while (fi_span_word(&line, &word)) {
        if (fi_span_is_caseless(word, "password") && !comment)
            return true;
        comment = comment && !fi_span_is_caseless(word, "login");
    }
    return false;
}

size_t telltale_first(struct fi_span text, bool (*test)(struct fi_span line))
{
    struct fi_lines lines = fi_lines_over(text);
    struct fi_span line;

    while (lines_next_any(&lines, &line)) {
        if (test(line))
            return lines.number;
    }
    return 0;
}

/* PROTOCOL.key: the magic, the cipher, the derivation and its options, a count, a public key. */
static bool openssh_key_is_bare(struct fi_lines *lines)
{
    char text[OPENSSH_HEAD + 1] = "";
    uint8_t bytes[OPENSSH_HEAD];
    struct fi_writer decoded = fi_writer_over(bytes, sizeof bytes);
    struct fi_span line;

    while (fi_lines_next(lines, &line) &&
           fi_append(text, sizeof text, "%.*s", SPAN_ARGUMENTS(line)))
        continue;
    if (!fi_base64_decode(&decoded, fi_span_of(text), FI_BASE64_PADDED))
        return false;
    struct fi_reader reader = fi_reader_over(bytes, decoded.length);

    fi_read_view(&reader, sizeof OPENSSH_MAGIC);
    const struct fi_bytes cipher = fi_read_field(&reader, FI_PREFIX_32);
    fi_read_field(&reader, FI_PREFIX_32);
    fi_read_field(&reader, FI_PREFIX_32);
    fi_read_view(&reader, 3 * sizeof(uint32_t)); /* the count, and the sizes of key and type */
    const struct fi_bytes type = fi_read_view(&reader, sizeof "sk-" - 1);

    return !reader.failed && fi_bytes_equal(cipher, fi_bytes_of("none")) &&
           !fi_bytes_equal(type, fi_bytes_of("sk-"));
}

bool telltale_bare_key(struct fi_span text)
{
    struct fi_lines lines = fi_lines_over(text);
    struct fi_span line;

    while (fi_lines_next(&lines, &line)) {
        if (fi_span_skip_caseless(&line, "PuTTY-User-Key-File-"))
            return span_holds(text, "Encryption: none");
        if (!begins_private_key(line))
            continue;
        if (span_holds(line, "OPENSSH"))
            return openssh_key_is_bare(&lines);
        return !span_holds(line, "ENCRYPTED") && !span_holds(lines.rest, "Proc-Type: 4,ENCRYPTED");
    }
    return false;
}
