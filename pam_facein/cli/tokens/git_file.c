/* The file of git-credential-store(1): a URL a line, the first that matches counting. */
#include <sodium.h>

#include "common/base/encoding.h"
#include "pam_facein/cli/tokens/formats.h"
#include "pam_facein/cli/tokens/git_connect.h"
#include "pam_facein/cli/tokens/git_login.h"
#include "pam_facein/cli/tokens/scan.h"

#define OWNER "git"

static bool has_path(struct fi_span path)
{
    return span_ends_caseless(path, "/.git-credentials") ||
           span_ends_caseless(path, "/git/credentials");
}

static bool has_first_line(struct fi_span line)
{
    return span_take_while(&line, LETTERS).length > 0 && span_begins_caseless(line, "://") &&
           span_holds(line, "@");
}

/* As in git, a % that begins no escape stands for itself. */
static bool decode(char *out, size_t size, struct fi_span text)
{
    struct fi_writer writer = fi_writer_over(out, size - 1);

    while (text.length > 0) {
        uint8_t byte = (uint8_t)fi_span_take(&text, 1).text[0];
        uint8_t escaped;

        if (byte == '%' && text.length >= 2 &&
            fi_hex_decode(&escaped, 1, (struct fi_span){text.text, 2}) && escaped != 0) {
            byte = escaped;
            fi_span_take(&text, 2);
        }
        fi_write_u8(&writer, byte);
    }
    out[writer.length] = '\0';
    return !writer.failed && span_is_one_line(fi_span_of(out));
}

static bool locate(struct git_login *login, struct fi_span protocol, struct fi_span place)
{
    char host[sizeof login->origin];
    char path[sizeof login->path];

    return !span_holds(place, " ") && decode(host, sizeof host, span_take_until(&place, "/")) &&
           decode(path, sizeof path, place) &&
           git_login_locate(login, protocol, fi_span_of(host), fi_span_of(path));
}

/* The cause if the line is no login, or NULL. */
static const char *parse(struct git_login *login, struct fi_span line)
{
    const struct fi_span protocol = span_take_until(&line, ":");
    struct fi_span password, username;
    const bool has_login =
        fi_span_skip_caseless(&line, "://") && fi_span_split(&line, '@', &password);
    struct fi_span after = line;

    if (has_login && span_holds(span_take_until(&after, "/"), "@"))
        return "git reads only up to the first @; write one in the user or the password as %40";
    if (!has_login || !fi_span_split(&password, ':', &username))
        return "git passes over a line that is not PROTOCOL://USER:TOKEN@HOST; mend or remove it";
    if (!decode(login->username, sizeof login->username, username) ||
        !decode(login->password, sizeof login->password, password))
        return "the user or the password holds a line break, or is too long";
    if (!locate(login, protocol, line))
        return "the protocol, host or path is missing, too long, or holds a character that it "
               "cannot; mend or remove the line";
    return NULL;
}

static bool read_login(struct plan *plan, struct git_login *login, struct fi_span line,
                       struct fi_fault *fault)
{
    const char *const cause = parse(login, line);
    struct entry_name name;
    bool clashes;

    if (cause != NULL || !git_login_entry_name(&name, login))
        return fi_failf(fault, FI_BAD_INPUT, "%s", cause != NULL ? cause : "the host is too long");
    struct secret *const entry = plan_entry(plan, name.text, fault);

    return entry != NULL && git_login_add(entry, login, &clashes, fault) &&
           (!clashes || plan_set_aside(plan, OWNER, line, fault));
}

static bool read_file(struct plan *plan, struct fi_span text, struct fi_fault *fault)
{
    struct fi_lines lines = fi_lines_over(text);
    struct git_login login;
    struct fi_span line;
    bool ok = true;

    while (ok && lines_next_any(&lines, &line)) {
        if (span_begins_with_any(line, "#"))
            ok = span_holds(line, "://") ? plan_set_aside(plan, OWNER, line, fault)
                                         : plan_comment(plan, OWNER, line, fault);
        else if (line.length > 0)
            ok = read_login(plan, &login, line, fault);
    }
    sodium_memzero(&login, sizeof login);
    return ok || plan_failed_at(fault, lines.number);
}

static bool merge(const struct plan *plan, struct secret *entry, const struct secret *old,
                  bool *loses, struct fi_fault *fault)
{
    struct git_login login;
    size_t count = 0;
    bool ok = true;

    (void)plan;
    *loses = false;
    for (; ok && git_login_read(&login, old, count); count++) {
        bool clashes;

        ok = git_login_add(entry, &login, &clashes, fault);
        *loses |= clashes;
    }
    *loses |= count == 0;
    sodium_memzero(&login, sizeof login);
    return ok;
}

const struct token_format git_format = {
    .has_path = has_path,
    .has_first_line = has_first_line,
    .read = read_file,
    .merge = merge,
    .examine = git_examine,
    .connect = git_connect,
    .tidy = git_tidy,
};
