/* ~/.aws/credentials and ~/.aws/config, which Python's configparser reads. */
#include <stdlib.h>
#include <string.h>

#include "common/base/escape.h"
#include "pam_facein/cli/tokens/formats.h"
#include "pam_facein/cli/tokens/helpers.h"
#include "pam_facein/cli/tokens/scan.h"
#include "pam_facein/cli/tokens/user_file.h"
#include "pam_facein/cli/ui/ask.h"

#define OWNER "aws"
#define OWN_SOURCE                                                                                 \
    "a profile can be its own source only with keys in clear; move the keys to a profile of "      \
    "their own, and name that as source_profile"

enum setting {
    KEY_ID,
    SECRET_KEY,
    SESSION_TOKEN,
    SECURITY_TOKEN, /* the session token's older name, which wins */
    PROCESS,
    SOURCE,
    SETTINGS
};

static const char *const setting_names[SETTINGS] = {
    "aws_access_key_id",  "aws_secret_access_key", "aws_session_token",
    "aws_security_token", "credential_process",    "source_profile",
};

struct value {
    struct fi_span text;
    struct fi_span comment;
    size_t line; /* 0 if the profile lacks the setting */
};

struct profile {
    struct fi_lines start; /* just behind its heading */
    struct entry_name entry;
    struct value values[SETTINGS];
};

/* One line, in the light of those before it. */
struct cursor {
    struct fi_lines lines;
    struct fi_span line;
    enum {
        REMARK,
        HEADING,
        SETTING,
        NESTED, /* under a setting with no value, such as "s3 =" */
        GARBAGE
    } kind;
    enum setting setting; /* SETTINGS for any other */
    struct fi_span value;
    size_t indent; /* of the last setting */
    bool in_block;
    bool continues; /* it is indented under a setting, and has no value of its own */
};

static bool has_path(struct fi_span path)
{
    return span_ends_caseless(path, "/.aws/credentials") ||
           span_ends_caseless(path, "/.aws/config");
}

static bool has_first_line(struct fi_span line)
{
    return span_begins_with_any(line, "[") && span_holds(line, "]");
}

static void classify_setting(struct cursor *cursor, size_t indent)
{
    struct fi_span rest = cursor->line;
    const struct fi_span name = fi_span_trim(span_take_until(&rest, "=:"));

    cursor->kind = name.length > 0 && fi_span_take(&rest, 1).length > 0 ? SETTING : GARBAGE;
    cursor->value = fi_span_trim(rest);
    for (cursor->setting = 0; cursor->setting < SETTINGS; cursor->setting++) {
        if (fi_span_is_caseless(name, setting_names[cursor->setting]))
            break;
    }
    cursor->continues = indent > cursor->indent && span_is_made_of(cursor->value, "=");
    cursor->in_block = cursor->value.length == 0 && cursor->setting == SETTINGS;
    cursor->indent = indent;
}

static bool advance(struct cursor *cursor)
{
    if (!lines_next_any(&cursor->lines, &cursor->line))
        return false;
    const size_t indent = (size_t)(cursor->line.text - lines_untrimmed(&cursor->lines).text);

    if (cursor->line.length == 0 || span_begins_with_any(cursor->line, "#;"))
        cursor->kind = REMARK;
    else if (has_first_line(cursor->line))
        cursor->kind = HEADING;
    else if (cursor->in_block && indent > cursor->indent)
        cursor->kind = NESTED;
    else
        classify_setting(cursor, indent);
    return true;
}

static bool entry_of(struct entry_name *entry, struct fi_span profile)
{
    *entry = (struct entry_name){OWNER};
    return entry_name_append(entry, span_unquoted(fi_span_trim(profile)));
}

static bool read_heading(struct profile *profile, const struct cursor *cursor,
                         struct fi_fault *fault)
{
    struct fi_span rest = cursor->line;
    struct fi_span name, word;

    fi_span_take(&rest, 1);
    fi_span_split(&rest, ']', &name);
    rest = name;
    if (fi_span_word(&rest, &word) && fi_span_is_caseless(word, "profile") && rest.length > 0)
        name = rest;
    *profile = (struct profile){.start = cursor->lines};
    return entry_of(&profile->entry, name) ||
           plan_refuse(fault, cursor->lines.number, "the profile's name is empty or too long");
}

/* No key holds a blank or a quote, so those that people put around one are dropped. */
static bool read_key(struct value *value, struct fi_fault *fault)
{
    struct fi_span word;

    value->comment = value->text;
    value->text.length = 0;
    if (!span_begins_with_any(value->comment, "#;") && fi_span_word(&value->comment, &word))
        value->text = span_unquoted(word);
    value->comment = fi_span_trim(value->comment);
    return ((value->comment.length == 0 || span_begins_with_any(value->comment, "#;")) &&
            span_is_made_of(value->text, LETTERS DIGITS "!#$%&()*+,-./:;<=>?@[\\]^_`{|}~")) ||
           plan_refuse(
               fault, value->line,
               "the key holds a blank, a quote or a letter that is not ASCII; copy it again");
}

static bool note_setting(struct profile *profile, const struct cursor *cursor, bool after_key,
                         struct fi_fault *fault)
{
    const size_t line = cursor->lines.number;

    if (after_key && cursor->continues && cursor->setting == SETTINGS &&
        !span_holds(cursor->line, " ="))
        return plan_refuse(fault, line, "this seems to be the rest of a key; join the two lines");
    if (cursor->setting == SETTINGS)
        return true;
    struct value *const value = &profile->values[cursor->setting];

    if (value->line > 0)
        return plan_refuse(fault, line, "the profile has this setting twice; keep one");
    *value = (struct value){.text = cursor->value, .line = line};
    return cursor->setting >= PROCESS || read_key(value, fault);
}

/* Reads from behind a heading, and leaves the cursor before the next. */
static bool read_profile(struct profile *profile, struct cursor *cursor, struct fi_fault *fault)
{
    bool after_key = false;

    cursor->in_block = false;
    for (struct cursor next = *cursor; advance(&next) && next.kind != HEADING; *cursor = next) {
        if (next.kind == GARBAGE)
            return plan_refuse(fault, next.lines.number,
                               "neither [profile], name = value nor a comment; mend it, or put # "
                               "before it");
        if (next.kind != SETTING)
            continue;
        if (!note_setting(profile, &next, after_key, fault))
            return false;
        after_key = next.setting < PROCESS;
    }
    return true;
}

static bool has(const struct profile *profile, enum setting setting)
{
    return profile->values[setting].text.length > 0;
}

static bool has_secret(const struct profile *profile)
{
    return has(profile, SECRET_KEY) || has(profile, SESSION_TOKEN) || has(profile, SECURITY_TOKEN);
}

static bool is_own_source(const struct profile *profile)
{
    struct entry_name source;

    return has(profile, SOURCE) && entry_of(&source, profile->values[SOURCE].text) &&
           strcmp(source.text, profile->entry.text) == 0;
}

static bool has_other_source(const struct profile *profile, struct fi_fault *fault)
{
    return !is_own_source(profile) || plan_refuse(fault, profile->values[SOURCE].line, OWN_SOURCE);
}

static bool may_seal(const struct plan *plan, const struct profile *profile, struct fi_fault *fault)
{
    const struct value *const values = profile->values;

    if (!has(profile, KEY_ID) || !has(profile, SECRET_KEY))
        return plan_refuse(fault, profile->start.number,
                           "the profile needs both aws_access_key_id and aws_secret_access_key");
    if (plan_find(plan, profile->entry.text) != NULL)
        return plan_refuse(fault, profile->start.number,
                           "a profile of this name has keys above; rename or remove one");
    if (has(profile, PROCESS) && !span_begins_caseless(values[PROCESS].text, AWS_HELPER))
        return plan_refuse(fault, values[PROCESS].line,
                           "the profile has both keys and a credential_process; remove one");
    return has_other_source(profile, fault);
}

static bool seal(struct plan *plan, const struct profile *profile, struct fi_fault *fault)
{
    const struct value *const values = profile->values;
    const struct fi_span token =
        values[has(profile, SECURITY_TOKEN) ? SECURITY_TOKEN : SESSION_TOKEN].text;
    struct secret *const entry = plan_entry(plan, profile->entry.text, fault);
    const bool ok =
        entry != NULL && secret_add_variable(entry, AWS_KEY_ID, values[KEY_ID].text, fault) &&
        secret_add_variable(entry, AWS_SECRET_KEY, values[SECRET_KEY].text, fault) &&
        (token.length == 0 || secret_add_variable(entry, AWS_TOKEN, token, fault)) &&
        (!has(profile, SESSION_TOKEN) || span_equal(token, values[SESSION_TOKEN].text) ||
         plan_set_aside(plan, OWNER, values[SESSION_TOKEN].text, fault));

    return ok || plan_failed_at(fault, profile->start.number);
}

/* Settings lose their indentation, by which configparser would join them to the line before. */
static bool rewrite(struct plan *plan, const struct profile *profile, struct fi_fault *fault)
{
    struct cursor cursor = {.lines = profile->start};
    bool ok = true;

    while (ok && advance(&cursor) && cursor.kind != HEADING) {
        if (cursor.kind == REMARK) {
            ok = plan_comment(plan, OWNER, cursor.line, fault);
        } else if (cursor.kind == NESTED) {
            plan_keep(plan, lines_untrimmed(&cursor.lines));
        } else if (!has_secret(profile) || cursor.setting > PROCESS) {
            plan_keep(plan, cursor.line);
        } else {
            const struct fi_span comment = profile->values[cursor.setting].comment;

            ok = comment.length == 0 || plan_comment(plan, OWNER, comment, fault);
            if (cursor.setting == SECRET_KEY)
                buffer_print(&plan->rewritten, "%s = " AWS_HELPER " %s%s", setting_names[PROCESS],
                             profile->entry.text, plan->line_end);
        }
    }
    return ok;
}

static bool read_file(struct plan *plan, struct fi_span text, struct fi_fault *fault)
{
    struct cursor cursor = {.lines = fi_lines_over(text)};
    struct profile profile;
    bool ok = true;

    while (ok && advance(&cursor)) {
        if (cursor.kind == REMARK) {
            ok = plan_comment(plan, OWNER, cursor.line, fault);
        } else if (cursor.kind == HEADING) {
            plan_keep(plan, cursor.line);
            ok = read_heading(&profile, &cursor, fault) && read_profile(&profile, &cursor, fault) &&
                 (!has_secret(&profile) ||
                  (may_seal(plan, &profile, fault) && seal(plan, &profile, fault))) &&
                 rewrite(plan, &profile, fault);
        } else {
            ok = plan_refuse(fault, cursor.lines.number,
                             "a setting before any profile; put [default] above it");
        }
    }
    return ok;
}

typedef bool profile_check(const struct profile *profile, struct fi_fault *fault);

/* An entry is named by its profile alone, so a namesake's keys would take the place of these. */
static bool is_unsealed(const struct profile *profile, struct fi_fault *fault)
{
    return !span_begins_caseless(profile->values[PROCESS].text, AWS_HELPER) ||
           plan_refuse(fault, profile->values[PROCESS].line,
                       "this profile has the entry of that name; rename the other, or move its "
                       "keys here");
}

/* Checks the profiles of another file that have the name of one being sealed. */
static bool check_namesakes(const struct plan *plan, const char *path, profile_check *check,
                            struct fi_fault *fault)
{
    struct profile profile;
    struct fi_file file;
    bool ok = user_file_read(&file, path, fault);
    struct cursor cursor = {.lines = fi_lines_over(fi_file_span(&file))};

    while (ok && advance(&cursor)) {
        if (cursor.kind == HEADING && read_heading(&profile, &cursor, fault) &&
            read_profile(&profile, &cursor, fault) && plan_find(plan, profile.entry.text) != NULL)
            ok = check(&profile, fault) || fi_fail_at(fault, "%s", fi_shown(path).text);
    }
    user_file_free(&file);
    return ok;
}

static bool is_same_file(const char *one, const char *other)
{
    struct stat a, b;

    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static bool examine(struct plan *plan, struct fi_fault *fault)
{
    const char *const chosen = environment_value("AWS_CONFIG_FILE");
    const struct fi_path config = fi_path_in(plan->home, ".aws/config");
    const struct fi_path credentials = fi_path_in(plan->home, ".aws/credentials");

    if (environment_value(AWS_KEY_ID) != NULL)
        buffer_print(&plan->notes, "%s is set here, and keys in the environment win; unset it.\n",
                     AWS_KEY_ID);
    /* The role of a profile whose keys are in credentials is usually set in config. */
    return check_namesakes(plan, chosen != NULL ? chosen : config.text, has_other_source, fault) &&
           (is_same_file(plan->path, credentials.text) ||
            check_namesakes(plan, credentials.text, is_unsealed, fault));
}

const struct token_format aws_format = {
    .has_path = has_path, .has_first_line = has_first_line, .read = read_file, .examine = examine};
