#include "common/registry/sources.h"

#include "common/registry/registry.h"
#include "common/registry/registry_command.h"

static void note_outage(struct fi_damage *damage, const struct fi_fault *cause)
{
    damage->count++;
    fi_failf(&damage->outage, FI_REGISTRY_DOWN,
             "the registry command failed, so only keys enrolled on this host count: %s",
             cause->message);
    if (damage->report != NULL)
        damage->report(damage->context, damage->outage.message);
}

static bool load_from_command(const struct fi_source_readers *readers, struct fi_credentials *list,
                              const struct fi_settings *settings, const char *user,
                              struct fi_damage *damage, struct fi_fault *fault)
{
    const char *const path = settings->registry_command;
    struct fi_file output;
    struct fi_fault cause;

    if (!readers->run_command(&output, path, user, settings->registry_timeout, &cause)) {
        if (cause.reason == FI_CANCELLED)
            return fi_fail(fault, FI_CANCELLED);
        note_outage(damage, &cause);
        return true;
    }
    const size_t local = list->count;
    const bool ok = fi_credentials_parse(list, fi_file_span(&output),
                                         "the registry command's output", damage, fault);
    for (size_t i = local; i < list->count; i++)
        list->items[i].from_command = true;
    fi_file_free(&output);
    return ok;
}

bool fi_sources_load_with(const struct fi_source_readers *readers, struct fi_credentials *list,
                          const struct fi_settings *settings, const char *user,
                          struct fi_damage *damage, struct fi_fault *fault)
{
    if (!fi_registry_load_unmarked(list, settings->registry, user, damage, fault))
        return false;
    /* The command may take seconds, so the revoked list is read after it. */
    if ((settings->registry_command[0] == '\0' ||
         load_from_command(readers, list, settings, user, damage, fault)) &&
        readers->mark_revoked(list, fault))
        return true;
    fi_credentials_free(list);
    return false;
}

bool fi_sources_load(struct fi_credentials *list, const struct fi_settings *settings,
                     const char *user, struct fi_damage *damage, struct fi_fault *fault)
{
    static const struct fi_source_readers readers = {fi_registry_command_run, fi_revoked_apply};

    return fi_sources_load_with(&readers, list, settings, user, damage, fault);
}
