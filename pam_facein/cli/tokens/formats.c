#include "pam_facein/cli/tokens/formats.h"

#include <string.h>

#include "pam_facein/cli/tokens/scan.h"
#include "pam_facein/cli/tokens/telltale.h"

#define RECIPE "; follow the recipe for it in facein-secret-import(1)"

static const struct token_format *const formats[] = {&env_format, &aws_format, &git_format,
                                                     &docker_format};

/* Files that look like one of those, and whose programs would not ask FaceIn. */
static const struct {
    const char *ending;
    const char *advice;
} others[] = {
    {"/.npmrc", "npm cannot ask a helper for its token" RECIPE},
    {"/.netrc", "the programs that read .netrc cannot ask a helper" RECIPE},
    {"/auth.json", "only docker's own config.json can be imported; seal this file's tokens with "
                   "'facein secret set'"},
};

static struct fi_span first_line(struct fi_span text)
{
    struct fi_lines lines = fi_lines_over(text);
    struct fi_span line;

    while (fi_lines_next(&lines, &line)) {
        if (!span_begins_with_any(line, ";"))
            return line;
    }
    return fi_span_of("");
}

static const struct token_format *recognise(struct fi_span path, struct fi_span text,
                                            struct fi_fault *fault)
{
    for (size_t i = 0; i < FI_COUNT(others); i++) {
        if (span_ends_caseless(path, others[i].ending)) {
            fi_failf(fault, FI_BAD_INPUT, "%s", others[i].advice);
            return NULL;
        }
    }
    for (size_t i = 0; i < FI_COUNT(formats); i++) {
        if (formats[i]->has_path(path))
            return formats[i];
    }
    for (size_t i = 0; i < FI_COUNT(formats); i++) {
        if (formats[i]->has_first_line(first_line(text)))
            return formats[i];
    }
    fi_failf(fault, FI_BAD_INPUT,
             "this is not a .env file, AWS credentials, git's store or docker's config.json; "
             "seal its tokens with 'facein secret set'");
    return NULL;
}

static bool has_nul(struct fi_span line)
{
    return memchr(line.text, '\0', line.length) != NULL;
}

const struct token_format *formats_read(struct plan *plan, struct fi_span text,
                                        struct fi_fault *fault)
{
    const size_t binary = telltale_first(text, has_nul);

    if (binary > 0) {
        plan_refuse(fault, binary, "a NUL byte, as in UTF-16; save the file as UTF-8");
        return NULL;
    }
    const struct token_format *const format = recognise(fi_span_of(plan->path), text, fault);

    plan->line_end = span_holds(text, "\r\n") ? "\r\n" : "\n";
    buffer_add(&plan->rewritten, fi_span_of(""));
    if (format == NULL || !format->read(plan, text, fault))
        return NULL;
    const size_t left = telltale_first(fi_file_span(&plan->rewritten.content), telltale_named);
    if (left > 0)
        buffer_print(&plan->notes,
                     "What seems to be a password, as for a proxy, stays in the file, since its "
                     "program cannot ask for it: see line %zu afterwards.\n",
                     plan->count > 0 ? left : telltale_first(text, telltale_named));
    if (!plan->rewritten.failed && !plan->notes.failed)
        return format;
    fi_fail(fault, FI_NO_MEMORY);
    return NULL;
}
