/*
 * Whether anything after this module could still admit. libpam does not tell, so the stack's files
 * are searched for our own line. The answer shapes messages and failures, and never admits.
 */
#include "pam_facein/module/attempt.h"

#include <string.h>

#include "common/formats/pam_control.h"

#define DIRECTORY "/etc/pam.d"
#define FILES_MAX 8
#define FILE_MAX ((size_t)256 * 1024)

struct search {
    char names[FILES_MAX][64]; /* the service's own file, then those that it includes */
    size_t count;
    const char *result; /* ours, as a control names it */
    enum fallback fallback;
    bool counts_failures;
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

static void read_line(struct search *search, struct fi_span line)
{
    struct fi_span type;
    struct fi_span control;
    struct fi_span target;
    char text[256];

    if (!fi_span_word(&line, &type))
        return;
    if (fi_span_is_caseless(type, "@include") && fi_span_word(&line, &target))
        add_file(search, target);
    line = fi_span_trim(line);
    if (fi_span_skip_caseless(&line, "["))
        fi_span_split(&line, ']', &control);
    else
        fi_span_word(&line, &control);
    fi_span_skip_caseless(&type, "-");
    if (!fi_span_is_caseless(type, "auth") || !fi_span_word(&line, &target))
        return;
    if (fi_span_is_caseless(control, "include") || fi_span_is_caseless(control, "substack")) {
        add_file(search, target);
    } else if (names(target, "pam_faillock.so") || names(target, "pam_tally2.so")) {
        search->counts_failures = true;
    } else if (names(target, "pam_facein.so") && fi_span_copy(control, text, sizeof text)) {
        const enum fi_action_kind action = fi_control_action(text, search->result).kind;
        search->fallback = action == FI_CONTROL_DIE   ? FALLBACK_CUT_OFF
                           : action == FI_CONTROL_BAD ? FALLBACK_IN_VAIN
                                                      : FALLBACK_PRESENT;
    }
}

static struct search search_stack(const char *service, const char *result)
{
    struct search search = {.result = result};

    add_file(&search, fi_span_of(service));
    for (size_t i = 0; i < search.count; i++) {
        struct fi_file file = {0};
        struct fi_fault ignored;
        struct fi_span line;

        if (!fi_trusted_read(&file, fi_path_in(DIRECTORY, search.names[i]).text, FILE_MAX,
                             &ignored))
            continue;
        for (struct fi_lines lines = fi_lines_over(fi_file_span(&file));
             fi_lines_next(&lines, &line);)
            read_line(&search, line);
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
