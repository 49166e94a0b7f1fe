/*
 * Whether anything after this module could still admit. libpam does not tell, so the stack's files
 * are searched for our own line. The answer decides only whether a message is shown.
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
    bool is_final;
};

static void add_file(struct search *search, struct fi_span name)
{
    if (search->count < FILES_MAX && memchr(name.text, '/', name.length) == NULL &&
        fi_span_copy(name, search->names[search->count], sizeof search->names[0]))
        search->count++;
}

static void read_line(struct search *search, struct fi_span line)
{
    static const char module[] = "pam_facein.so";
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
    } else if (memmem(target.text, target.length, module, strlen(module)) != NULL &&
               fi_span_copy(control, text, sizeof text)) {
        const enum fi_action_kind action = fi_control_action(text, search->result).kind;
        search->is_final = action == FI_CONTROL_BAD || action == FI_CONTROL_DIE;
    }
}

static bool is_final(const char *service, const char *result)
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
    return search.is_final;
}

bool fallback_is_absent(const char *service)
{
    return is_final(service, "authinfo_unavail");
}

bool fallback_is_absent_for_all(const char *service)
{
    return fallback_is_absent(service) && is_final(service, "user_unknown");
}
