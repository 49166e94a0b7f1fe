/*
 * A .env file. It has no standard, so this reads what shells, compose and the dotenv libraries
 * mostly agree on, and refuses a value that depends on who reads it.
 */
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "pam_facein/cli/tokens/formats.h"
#include "pam_facein/cli/tokens/scan.h"

#define VARIABLES_MAX 2000
#define KEY_SIZE 256
#define NAME_START LETTERS "_"
#define NAME_REST NAME_START DIGITS

struct variable {
    struct fi_span key;
    struct fi_span saved; /* its lines in the file */
    char *value;
    size_t line;
};

struct reader {
    struct plan *plan;
    struct fi_lines lines;
    struct entry_name place; /* "" if the path is too long for a name */
    struct entry_name marked;
    struct variable variables[VARIABLES_MAX];
    size_t count;
    size_t total;        /* bytes of all values so far */
    struct secret value; /* the one being read, in a buffer that knows an entry's limit */
};

static bool has_path(struct fi_span path)
{
    const struct fi_span name = span_after_last(path, '/');

    return span_ends_caseless(name, ".env") || span_begins_caseless(name, ".env.");
}

/* Takes "NAME=" or "export NAME=". */
static bool take_key(struct fi_span *line, struct fi_span *key)
{
    struct fi_span head, word;
    const bool assigns = fi_span_split(line, '=', &head);

    *key = fi_span_trim(head);
    if (fi_span_word(&head, &word) && fi_span_is_caseless(word, "export") &&
        fi_span_trim(head).length > 0)
        *key = fi_span_trim(head);
    return assigns && key->length < KEY_SIZE && span_begins_with_any(*key, NAME_START) &&
           span_is_made_of(*key, NAME_REST ".-");
}

/* Many other files have name=value lines, but few have them in capitals. */
static bool has_first_line(struct fi_span line)
{
    struct fi_span key;

    return take_key(&line, &key) && span_take_until(&key, LOWER_CASE).length > 0 && key.length == 0;
}

/* ~/a/.env is env/a, and ~/a/.env.local is env/a/local. */
static struct entry_name name_by_place(const struct plan *plan)
{
    struct entry_name name = {"env"};
    struct fi_span rest = fi_span_of(plan->path);
    const size_t home = strlen(plan->home);
    struct fi_span part;
    bool ok = true;

    if (strncmp(plan->path, plan->home, home) == 0 && plan->path[home] == '/')
        fi_span_take(&rest, home);
    while (ok && fi_span_split(&rest, '/', &part))
        ok = part.length == 0 || entry_name_append(&name, part);
    if (!fi_span_is_caseless(part, ".env")) {
        fi_span_skip_caseless(&part, ".env.");
        ok = ok && entry_name_append(&name, part);
    } else if (strcmp(name.text, "env") == 0) {
        ok = ok && entry_name_append(&name, fi_span_of("home"));
    }
    return ok && strlen(name.text) + strlen("unused/") <= SECRET_NAME_MAX ? name
                                                                          : (struct entry_name){""};
}

static const char *owner(const struct reader *reader)
{
    return reader->place.text[0] != '\0' ? reader->place.text : "env";
}

static struct variable *find(struct reader *reader, struct fi_span key)
{
    for (size_t i = 0; i < reader->count; i++) {
        if (span_equal(reader->variables[i].key, key))
            return &reader->variables[i];
    }
    return NULL;
}

static bool add(struct reader *reader, struct fi_span text, struct fi_fault *fault)
{
    reader->total += text.length;
    return (reader->total <= TOKEN_FILE_MAX && secret_add(&reader->value, text, fault)) ||
           plan_refuse(fault, reader->lines.number,
                       "an entry holds at most 63 KiB; split the file");
}

/* After a $: NAME, ${NAME} or ${NAME:-default}. Before anything else the $ stands for itself. */
static bool expand(struct reader *reader, struct fi_span *rest, struct fi_fault *fault)
{
    if (!span_begins_with_any(*rest, NAME_START "{("))
        return add(reader, fi_span_of("$"), fault);
    const bool braced = fi_span_skip_caseless(rest, "{");
    const struct variable *const variable = find(reader, span_take_while(rest, NAME_REST));
    const bool has_default = braced && fi_span_skip_caseless(rest, ":-");

    if (has_default)
        span_take_until(rest, "{}");
    if (variable == NULL || (braced && !fi_span_skip_caseless(rest, "}")) ||
        (has_default && variable->value[0] == '\0'))
        return plan_refuse(fault, reader->lines.number,
                           "a $ stands for something that the file does not set above; write the "
                           "value out, or put it between single quotes if the $ is meant");
    return add(reader, fi_span_of(variable->value), fault);
}

static bool unescape(struct reader *reader, struct fi_span *rest, struct fi_fault *fault)
{
    static const char letters[] = "nrt\"\\$";
    static const char meanings[] = "\n\r\t\"\\$";

    if (!span_begins_with_any(*rest, letters))
        return add(reader, fi_span_of("\\"), fault);
    const char *const letter = strchr(letters, fi_span_take(rest, 1).text[0]);
    return add(reader, (struct fi_span){&meanings[letter - letters], 1}, fault);
}

/* Reads up to the closing quote, which stays in rest, or to the end of rest. */
static bool read_stretch(struct reader *reader, char quote, struct fi_span *rest,
                         struct fi_fault *fault)
{
    const char *const special = quote == '\'' ? "'" : quote == '"' ? "\"\\$" : "\\$";

    for (;;) {
        if (!add(reader, span_take_until(rest, special), fault))
            return false;
        if (rest->length == 0 || rest->text[0] == quote)
            return true;
        const bool dollar = fi_span_take(rest, 1).text[0] == '$';
        bool ok;

        if (dollar)
            ok = expand(reader, rest, fault);
        else if (quote == '"' || span_begins_with_any(*rest, "$"))
            ok = unescape(reader, rest, fault);
        else
            ok = add(reader, fi_span_of("\\"), fault);
        if (!ok)
            return false;
    }
}

/* These two leave the comment, if there is one, in rest. */
static bool read_quoted(struct reader *reader, struct fi_span *rest, struct fi_fault *fault)
{
    const char quote = fi_span_take(rest, 1).text[0];
    const size_t first_line = reader->lines.number;
    struct fi_span unused;

    while (read_stretch(reader, quote, rest, fault)) {
        if (fi_span_take(rest, 1).length > 0) {
            *rest = fi_span_trim(*rest);
            return rest->length == 0 || span_begins_with_any(*rest, "#") ||
                   plan_refuse(fault, reader->lines.number,
                               "text follows the closing quote; put the whole value between one "
                               "pair of quotes");
        }
        if (!lines_next_any(&reader->lines, &unused))
            return plan_refuse(fault, first_line, "a quote that is never closed; close it");
        *rest = lines_untrimmed(&reader->lines);
        if (!add(reader, fi_span_of("\n"), fault))
            return false;
    }
    return false;
}

static bool read_unquoted(struct reader *reader, struct fi_span *rest, struct fi_fault *fault)
{
    struct fi_span value = {rest->text, 0};

    while (value.length < rest->length &&
           (rest->text[value.length] != '#' || fi_span_trim_end(value).length == value.length))
        value.length++;
    value = fi_span_trim(fi_span_take(rest, value.length));
    *rest = fi_span_trim(*rest);
    if (span_begins_with_any(value, "`"))
        return plan_refuse(fault, reader->lines.number,
                           "programs disagree on what backquotes mean; use single quotes");
    if (span_begins_caseless(value, "\u201c") || span_begins_caseless(value, "\u2018"))
        return plan_refuse(fault, reader->lines.number,
                           "a curly quote, which would be part of the value; use a straight one");
    return read_stretch(reader, '\0', &value, fault);
}

static void forget(char *value)
{
    if (value != NULL)
        sodium_memzero(value, strlen(value));
    free(value);
}

/* Takes the value just read. An earlier, different one is set aside. */
static bool assign(struct reader *reader, struct variable next, struct fi_fault *fault)
{
    struct variable *variable = find(reader, next.key);

    if (variable == NULL && reader->count == VARIABLES_MAX)
        return plan_refuse(fault, next.line, "a file may set at most 2,000 variables; split it");
    if (variable == NULL)
        variable = &reader->variables[reader->count++];
    else if (strcmp(variable->value, reader->value.text) != 0 && variable->value[0] != '\0' &&
             !plan_set_aside(reader->plan, owner(reader), variable->saved, fault))
        return false;
    forget(variable->value);
    *variable = next;
    variable->value = strdup(reader->value.text);
    return variable->value != NULL || fi_fail(fault, FI_NO_MEMORY);
}

static bool read_comment(struct reader *reader, struct fi_span comment, struct fi_fault *fault)
{
    struct fi_span name;

    if (!secret_marked_name(comment, &name))
        return plan_comment(reader->plan, owner(reader), comment, fault);
    if (reader->plan->adds)
        return plan_refuse(fault, reader->lines.number,
                           "a second \"" SECRET_MARK "NAME\" line; keep one");
    reader->plan->adds = true;
    plan_keep(reader->plan, comment);
    return (fi_span_copy(name, reader->marked.text, sizeof reader->marked.text) &&
            secret_check_name(reader->marked.text, fault)) ||
           plan_refuse(fault, reader->lines.number,
                       "what follows \"" SECRET_MARK "\" is not the name of one entry");
}

static bool read_variable(struct reader *reader, struct fi_span line, struct fi_fault *fault)
{
    struct variable variable = {.line = reader->lines.number, .saved = line};
    struct fi_span rest = lines_untrimmed(&reader->lines);

    if (!take_key(&rest, &variable.key))
        return plan_refuse(fault, variable.line,
                           "neither NAME=value nor a comment; mend it, or put # before it");
    const struct fi_span trimmed = fi_span_trim(rest);
    const bool quoted = span_begins_with_any(trimmed, "\"'");

    if (quoted)
        fi_span_take(&rest, (size_t)(trimmed.text - rest.text));
    if (!secret_begin(&reader->value, "value", fault) ||
        !(quoted ? read_quoted : read_unquoted)(reader, &rest, fault))
        return false;
    variable.saved.length = (size_t)(rest.text - line.text);
    variable.saved = fi_span_trim(variable.saved);
    return assign(reader, variable, fault) &&
           (rest.length == 0 || read_comment(reader, rest, fault));
}

static bool read_lines(struct reader *reader, struct fi_fault *fault)
{
    struct fi_span line;
    bool ok = true;

    while (ok && lines_next_any(&reader->lines, &line))
        ok = line.length == 0 || line.text[0] == '#' ? read_comment(reader, line, fault)
                                                     : read_variable(reader, line, fault);
    return ok;
}

static void put_mark_first(struct plan *plan, const char *name)
{
    struct buffer comments = plan->rewritten;

    plan->rewritten = (struct buffer){.failed = comments.failed};
    buffer_print(&plan->rewritten, SECRET_MARK "%s%s", name, plan->line_end);
    buffer_add(&plan->rewritten, fi_file_span(&comments.content));
    fi_file_free(&comments.content);
}

static bool make_entry(struct reader *reader, struct fi_fault *fault)
{
    struct plan *const plan = reader->plan;
    const char *const name = plan->adds ? reader->marked.text : reader->place.text;

    if (name[0] == '\0' || plan_find(plan, name) != NULL)
        return fi_failf(fault, FI_BAD_INPUT,
                        "the file needs a short name of its own for its entry; give it a line "
                        "\"" SECRET_MARK "NAME\"");
    struct secret *const entry = plan_entry(plan, name, fault);

    for (size_t i = 0; entry != NULL && i < reader->count; i++) {
        const struct variable *const variable = &reader->variables[i];
        char key[KEY_SIZE] = "";

        fi_append(key, sizeof key, "%.*s", SPAN_ARGUMENTS(variable->key));
        if (!secret_add_variable(entry, key, fi_span_of(variable->value), fault))
            return plan_failed_at(fault, variable->line);
    }
    if (!plan->adds)
        put_mark_first(plan, name);
    if (span_ends_caseless(fi_span_of(plan->path), "/.env"))
        buffer_print(&plan->notes, "In its directory, start your program with: "
                                   "facein run -- COMMAND\n");
    else
        buffer_print(&plan->notes, "Start your program with: facein run -s %s -- COMMAND\n", name);
    return entry != NULL;
}

static bool read_file(struct plan *plan, struct fi_span text, struct fi_fault *fault)
{
    struct reader *const reader = calloc(1, sizeof *reader);

    if (reader == NULL)
        return fi_fail(fault, FI_NO_MEMORY);
    reader->plan = plan;
    reader->lines = fi_lines_over(text);
    reader->place = name_by_place(plan);
    const bool ok = read_lines(reader, fault) && (reader->count == 0 || make_entry(reader, fault));

    for (size_t i = 0; i < reader->count; i++)
        forget(reader->variables[i].value);
    secret_wipe(&reader->value);
    free(reader);
    return ok;
}

struct merger {
    const struct secret *fresh;
    struct secret *entry;
    bool adds;
    bool loses;
    char value[SECRET_TEXT_MAX + 1];
};

static bool merge_variable(void *context, const char *key, const char *value,
                           struct fi_fault *fault)
{
    struct merger *const merger = context;

    if (secret_value(merger->fresh, key, merger->value, sizeof merger->value))
        merger->loses |= strcmp(value, merger->value) != 0;
    else if (merger->adds)
        return secret_add_variable(merger->entry, key, fi_span_of(value), fault);
    else
        merger->loses = true;
    return true;
}

static bool merge(const struct plan *plan, struct secret *entry, const struct secret *old,
                  bool *loses, struct fi_fault *fault)
{
    struct secret fresh = *entry;
    struct merger merger = {.fresh = &fresh, .entry = entry, .adds = plan->adds};
    const bool ok = secret_each_variable(old, merge_variable, &merger, fault);

    *loses = merger.loses;
    sodium_memzero(&merger, sizeof merger);
    secret_wipe(&fresh);
    return ok;
}

const struct token_format env_format = {
    .has_path = has_path, .has_first_line = has_first_line, .read = read_file, .merge = merge};
