/*
 * Whether anything after this module could still admit. libpam does not tell, so the stack's files
 * are searched for our own line. The answer shapes messages and failures, and never admits.
 */
#include "pam_facein/module/attempt.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/formats/pam_control.h"

#define FILES_MAX 8
#define FILE_MAX ((size_t)256 * 1024)

struct search {
    char names[FILES_MAX][64]; /* the service's own file, then those that it includes */
    size_t count;
    const char *result; /* ours, as a control names it */
    enum fallback fallback;
    bool counts_failures;
    bool minds_code;      /* a line of ours would take cred_unavail elsewhere than its usual code */
    bool is_enables;      /* our line is of its writing */
    bool success_goes_on; /* to the next rule, which in a block of enable's only jumps */
    bool has_later_rule;
    bool has_later_judge; /* one that is not optional */
    bool follows_ours;    /* the next rule is where our failure leads */
};

static void add_file(struct search *search, struct fi_span name)
{
    if (search->count < FILES_MAX && memchr(name.text, '/', name.length) == NULL &&
        fi_span_copy(name, search->names[search->count], sizeof search->names[0]))
        search->count++;
}

static bool names(struct fi_span target, const char *module)
{
    return memmem(target.text, target.length, module, strlen(module)) != NULL;
}

static bool minds_code(const char *control)
{
    const struct fi_action usual = fi_control_action(control, "authinfo_unavail");
    const struct fi_action other = fi_control_action(control, "cred_unavail");

    return usual.kind != other.kind || (usual.kind == FI_CONTROL_JUMP && usual.jump != other.jump);
}

static void read_line(struct search *search, struct fi_span line)
{
    struct fi_span type;
    struct fi_span control;
    struct fi_span target;
    char text[256];

    if (!fi_span_word(&line, &type))
        return;
    if (fi_span_is_caseless(type, "@include") && fi_span_word(&line, &target)) {
        add_file(search, target);
        search->follows_ours = false;
        search->has_later_rule = search->has_later_judge = true;
    }
    line = fi_span_trim(line);
    if (fi_span_skip_caseless(&line, "["))
        fi_span_split(&line, ']', &control);
    else
        fi_span_word(&line, &control);
    fi_span_skip_caseless(&type, "-");
    if (!fi_span_is_caseless(type, "auth") || !fi_span_word(&line, &target))
        return;
    search->has_later_rule = true;
    search->has_later_judge |=
        !fi_span_is_caseless(control, "optional") && !names(target, "pam_permit.so");
    if (search->follows_ours && names(target, "pam_deny.so"))
        search->fallback = FALLBACK_IN_VAIN;
    search->follows_ours = false;
    if (fi_span_is_caseless(control, "include") || fi_span_is_caseless(control, "substack")) {
        add_file(search, target);
    } else if (names(target, "pam_faillock.so") || names(target, "pam_tally2.so")) {
        search->counts_failures = true;
    } else if (names(target, "pam_facein.so") && fi_span_copy(control, text, sizeof text)) {
        const enum fi_action_kind action = fi_control_action(text, search->result).kind;
        search->has_later_rule = search->has_later_judge = false;
        search->minds_code |= minds_code(text);
        search->is_enables = names(line, "#facein-added");
        search->success_goes_on =
            fi_control_action(text, "success").kind == FI_CONTROL_OK && !search->is_enables;
        search->follows_ours = action == FI_CONTROL_IGNORE;
        search->fallback = action == FI_CONTROL_DIE   ? FALLBACK_CUT_OFF
                           : action == FI_CONTROL_BAD ? FALLBACK_IN_VAIN
                                                      : FALLBACK_PRESENT;
    }
}

/* Fedora's and openSUSE's shared stacks are links. */
static bool read_stack(struct fi_file *file, const char *name)
{
    static const char *const directories[] = {"/etc/pam.d", "/usr/lib/pam.d", "/usr/etc/pam.d"};
    char path[PATH_MAX];
    struct fi_fault ignored;

    for (size_t i = 0; i < FI_COUNT(directories); i++) {
        if (realpath(fi_path_in(directories[i], name).text, path) != NULL)
            return fi_trusted_read(file, path, FILE_MAX, &ignored);
    }
    return false;
}

static struct search search_stack(const char *service, const char *result)
{
    struct search search = {.result = result};

    add_file(&search, fi_span_of(service));
    for (size_t i = 0; i < search.count; i++) {
        struct fi_file file = {0};
        struct fi_span line;

        if (!read_stack(&file, search.names[i]))
            continue;
        for (struct fi_lines lines = fi_lines_over(fi_file_span(&file));
             fi_lines_next(&lines, &line);)
            read_line(&search, line);
        search.follows_ours = false;
        fi_file_free(&file);
    }
    return search;
}

static bool is_final(const char *service, const char *result)
{
    const enum fallback fallback = search_stack(service, result).fallback;
    return fallback == FALLBACK_IN_VAIN || fallback == FALLBACK_CUT_OFF;
}

enum fallback fallback_of(const char *service)
{
    return search_stack(service, "authinfo_unavail").fallback;
}

bool fallback_goes_on(const char *service)
{
    const struct search search = search_stack(service, "authinfo_unavail");
    return search.fallback == FALLBACK_PRESENT ||
           (search.fallback == FALLBACK_IN_VAIN && search.has_later_rule);
}

bool fallback_demands_more(const char *service)
{
    const struct search search = search_stack(service, "success");
    return search.success_goes_on && search.has_later_judge;
}

bool fallback_counts_failures(const char *service)
{
    return search_stack(service, "auth_err").counts_failures;
}

bool fallback_is_absent(const char *service)
{
    return is_final(service, "authinfo_unavail");
}

bool fallback_is_absent_for_all(const char *service)
{
    return fallback_is_absent(service) && is_final(service, "user_unknown");
}

bool fallback_was_removed(const char *service)
{
    const struct search search = search_stack(service, "cred_unavail");
    return search.is_enables && !search.minds_code && search.fallback == FALLBACK_CUT_OFF;
}
