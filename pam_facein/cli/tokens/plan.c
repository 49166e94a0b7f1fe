#include "pam_facein/cli/tokens/plan.h"

#include <stdlib.h>
#include <string.h>

#include "pam_facein/cli/tokens/scan.h"
#include "pam_facein/cli/tokens/telltale.h"

/* % marks an escape, and + a second entry for the same thing. */
static bool may_stand(struct fi_span rest, bool first)
{
    return span_begins_with_any(rest, SECRET_NAME_CHARACTERS) &&
           !span_begins_with_any(rest, first ? "%+.-" : "%+") &&
           !fi_span_is_caseless(rest, SECRET_SUFFIX);
}

bool entry_name_append(struct entry_name *name, struct fi_span part)
{
    bool ok = part.length > 0 && fi_append(name->text, sizeof name->text, "/");

    for (bool first = true; ok && part.length > 0; first = false) {
        const unsigned char byte = (unsigned char)part.text[0];

        ok = may_stand(part, first) ? fi_append(name->text, sizeof name->text, "%c", byte)
                                    : fi_append(name->text, sizeof name->text, "%%%02X", byte);
        fi_span_take(&part, 1);
    }
    return ok;
}

struct secret *plan_find(const struct plan *plan, const char *name)
{
    for (size_t i = 0; i < plan->count; i++) {
        if (strcmp(plan->entries[i]->name, name) == 0)
            return plan->entries[i];
    }
    return NULL;
}

struct secret *plan_entry(struct plan *plan, const char *name, struct fi_fault *fault)
{
    struct secret *entry = plan_find(plan, name);

    if (entry != NULL)
        return entry;
    if (plan->count == PLAN_ENTRIES_MAX) {
        fi_failf(fault, FI_BAD_INPUT, "a file may make at most %d entries; import it in parts",
                 PLAN_ENTRIES_MAX);
        return NULL;
    }
    entry = calloc(1, sizeof *entry);
    if (entry != NULL ? secret_begin(entry, name, fault) : fi_fail(fault, FI_NO_MEMORY))
        return plan->entries[plan->count++] = entry;
    free(entry);
    return NULL;
}

void plan_keep(struct plan *plan, struct fi_span line)
{
    buffer_add(&plan->rewritten, line);
    buffer_add(&plan->rewritten, fi_span_of(plan->line_end));
}

bool plan_set_aside(struct plan *plan, const char *owner, struct fi_span line,
                    struct fi_fault *fault)
{
    char name[2 * SECRET_NAME_MAX] = "";

    fi_append(name, sizeof name, "unused/%s", owner);
    if (plan->unused == NULL)
        plan->unused = plan_entry(plan, name, fault);
    return plan->unused != NULL && secret_add(plan->unused, line, fault) &&
           secret_add(plan->unused, fi_span_of("\n"), fault);
}

bool plan_comment(struct plan *plan, const char *owner, struct fi_span comment,
                  struct fi_fault *fault)
{
    if (telltale_any(comment))
        return plan_set_aside(plan, owner, comment, fault);
    plan_keep(plan, comment);
    return true;
}

void plan_free(struct plan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        secret_wipe(plan->entries[i]);
        free(plan->entries[i]);
    }
    fi_file_free(&plan->rewritten.content);
    fi_file_free(&plan->notes.content);
    *plan = (struct plan){0};
}

bool plan_refuse(struct fi_fault *fault, size_t line, const char *cause)
{
    return fi_failf(fault, FI_BAD_INPUT, "line %zu: %s", line, cause);
}

bool plan_failed_at(struct fi_fault *fault, size_t line)
{
    return fi_fail_at(fault, "line %zu", line);
}
