#include "pam_facein/cli/machine/sudoers_syntax.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"

static bool is_among(char letter, const char *set)
{
    return letter != '\0' && strchr(set, letter) != NULL;
}

static struct fi_span take_run(struct fi_span *text, const char *set)
{
    size_t count = 0;

    while (count < text->length && is_among(text->text[count], set))
        count++;
    return fi_span_take(text, count);
}

bool sudoers_skip(struct fi_span *text, const char *prefix)
{
    const size_t length = strlen(prefix);
    struct fi_span rest = *text;

    take_run(&rest, BLANKS);
    if (rest.length < length || memcmp(rest.text, prefix, length) != 0)
        return false;
    fi_span_take(&rest, length);
    *text = rest;
    return true;
}

struct fi_span sudoers_take(struct fi_span *text, const char *stops)
{
    bool quoted = false;
    size_t count = 0;

    take_run(text, BLANKS);
    while (count < text->length && (quoted || !is_among(text->text[count], stops))) {
        quoted = quoted != (text->text[count] == '"');
        count += text->text[count] == '\\' ? 2 : 1;
    }
    return fi_span_take(text, count);
}

bool sudoers_take_negation(struct fi_span *text)
{
    bool negated = false;

    while (sudoers_skip(text, "!"))
        negated = !negated;
    return negated;
}

/* A colon may be part of a member, as in "%:group" and "fe80::1". */
struct fi_span sudoers_take_member(struct fi_span *text)
{
    return sudoers_take(text, BLANKS ",=");
}

struct fi_span sudoers_take_list(struct fi_span *text)
{
    const char *const start = text->text;

    do {
        sudoers_take_negation(text);
        sudoers_take_member(text);
    } while (sudoers_skip(text, ","));
    return fi_span_trim((struct fi_span){start, (size_t)(text->text - start)});
}

/* Definitions are parted by the last colon before the next "=". */
bool sudoers_take_alias(struct fi_span *text, struct fi_span *name, struct fi_span *list)
{
    *name = sudoers_take_member(text);
    if (!sudoers_skip(text, "="))
        return false;
    struct fi_span rest = *text;
    *list = sudoers_take(&rest, "=");
    const char *const colon = rest.length > 0 ? memrchr(list->text, ':', list->length) : NULL;
    if (colon != NULL)
        list->length = (size_t)(colon - list->text);
    fi_span_take(text, (size_t)(list->text - text->text) + list->length + 1);
    return true;
}

bool sudoers_take_setting(struct fi_span *text, struct fi_span *name, struct sudoers_value *value)
{
    *value = (struct sudoers_value){.set = true, .negated = sudoers_take_negation(text)};
    *name = sudoers_take(text, BLANKS ",=+-");
    struct fi_span rest = sudoers_take(text, ",");
    if (sudoers_skip(&rest, "=") || sudoers_skip(&rest, "+=") || sudoers_skip(&rest, "-="))
        sudoers_unquote(fi_span_trim(rest), value->text, sizeof value->text);
    return sudoers_skip(text, ",") || name->length > 0;
}

static bool is_tag(struct fi_span word)
{
    static const char *const tags[] = {"PASSWD",    "EXEC",       "SETENV", "FOLLOW",
                                       "LOG_INPUT", "LOG_OUTPUT", "MAIL",   "INTERCEPT"};

    sudoers_skip(&word, "NO");
    for (size_t i = 0; i < FI_COUNT(tags); i++) {
        if (fi_span_is_caseless(word, tags[i]))
            return true;
    }
    return false;
}

/* A tag such as "NOEXEC:", or an option such as "CWD=/". */
static bool take_modifier(struct fi_span *text, bool *unasked)
{
    struct fi_span rest = *text;

    take_run(&rest, BLANKS);
    const struct fi_span word = take_run(&rest, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");
    if (word.length > 0 && sudoers_skip(&rest, "="))
        sudoers_take(&rest, BLANKS);
    else if (!is_tag(word) || !sudoers_skip(&rest, ":"))
        return false;
    if (fi_span_is_caseless(word, "NOPASSWD") || fi_span_is_caseless(word, "PASSWD"))
        *unasked = fi_span_is_caseless(word, "NOPASSWD");
    *text = rest;
    return true;
}

static bool take_digest(struct fi_span *text)
{
    if (!sudoers_skip(text, "sha224") && !sudoers_skip(text, "sha256") &&
        !sudoers_skip(text, "sha384") && !sudoers_skip(text, "sha512"))
        return false;
    sudoers_skip(text, ":");
    sudoers_take(text, BLANKS ",");
    sudoers_skip(text, ",");
    return true;
}

/* Quotes mean nothing in a command, and nor do "," and ":" in an expression from "^" to "$". */
static size_t command_length(struct fi_span text)
{
    bool in_expression = false;
    size_t count = 0;

    while (count < text.length && (in_expression || !is_among(text.text[count], ",:"))) {
        const char letter = text.text[count];

        if (letter == '^' && (count == 0 || is_among(text.text[count - 1], BLANKS "!")))
            in_expression = memchr(text.text + count, '$', text.length - count) != NULL;
        in_expression = in_expression && letter != '$';
        count += letter == '\\' ? 2 : 1;
    }
    return count;
}

struct fi_span sudoers_take_command(struct fi_span *text, bool *unasked)
{
    if (sudoers_skip(text, "(")) {
        sudoers_take(text, ")");
        sudoers_skip(text, ")");
    }
    while (take_modifier(text, unasked) || take_digest(text))
        continue;
    return fi_span_trim(fi_span_take(text, command_length(*text)));
}

static char take_escaped(struct fi_span *word)
{
    const char *const at = word->text;

    if (word->length < 3 || at[0] != 'x' || !isxdigit((unsigned char)at[1]) ||
        !isxdigit((unsigned char)at[2]))
        return *fi_span_take(word, 1).text;
    fi_span_take(word, 3);
    return (char)strtol((const char[]){at[1], at[2], '\0'}, NULL, 16);
}

bool sudoers_unquote(struct fi_span word, char *out, size_t size)
{
    size_t used = 0;

    while (word.length > 0 && used + 1 < size) {
        const char letter = *fi_span_take(&word, 1).text;

        if (letter == '\\' && word.length > 0)
            out[used++] = take_escaped(&word);
        else if (letter != '"')
            out[used++] = letter;
    }
    out[used] = '\0';
    return word.length == 0;
}
