#include "pam_facein/cli/machine/service.h"

#include "common/base/escape.h"
#include "pam_facein/cli/machine/program.h"
#include "pam_facein/cli/stack/stack.h"

bool service_named(const struct service **service, const char *name, struct fi_fault *fault)
{
    struct fi_nearest nearest = {.typed = fi_span_trim(fi_span_of(name))};

    for (*service = known_services; (*service)->name != NULL; (*service)++) {
        if (fi_span_is_caseless(nearest.typed, (*service)->name))
            return true;
        for (const char *const *stack = (*service)->stacks; *stack != NULL; stack++) {
            if (fi_span_is_caseless(nearest.typed, *stack))
                return true;
        }
        fi_nearest_offer(&nearest, (*service)->name);
    }
    return fi_failf(fault, FI_BAD_INPUT, "unknown service \"%s\"%s", fi_shown(name).text,
                    fi_nearest_advice(&nearest, "\"", "\"", "; facein-enable(1) lists them").text);
}

bool service_installed(const struct service *service)
{
    struct fi_path path;
    return stack_locate(&path, service->stacks[0]) ||
           (service->program != NULL && program_locate(&path, service->program));
}

bool service_list_add(const struct service **list, size_t *count, const char *name,
                      struct fi_fault *fault)
{
    const struct service *service;

    if (!service_named(&service, name, fault))
        return false;
    for (size_t i = 0; i < *count; i++) {
        if (list[i] == service)
            return true;
    }
    list[(*count)++] = service;
    return true;
}
