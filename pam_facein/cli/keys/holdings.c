#include "pam_facein/cli/keys/holdings.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/escape.h"
#include "common/registry/registry_edit.h"
#include "pam_facein/cli/enable/state.h"
#include "pam_facein/cli/machine/name_map.h"
#include "pam_facein/cli/machine/user_keys.h"
#include "pam_facein/cli/stack/stack.h"

#define ID_PREFIX_MIN 8

bool key_is_named(const struct fi_credential *credential, const char *name)
{
    const struct fi_key_id_text id = fi_key_id_text(&credential->id);
    struct fi_span digits = fi_span_of(id.text);

    return fi_span_is_caseless(fi_span_trim(fi_span_of(name)), credential->label) ||
           (strlen(name) >= ID_PREFIX_MIN && fi_span_skip_caseless(&digits, name));
}

struct gathering {
    struct holdings *holdings;
    const char *typed;
    struct fi_damage damage;
    struct name_map sources;
};

static bool add(struct holdings *holdings, const struct fi_credential *key, const char *registry,
                const char *file, struct fi_fault *fault)
{
    struct holding *const items = reallocarray(holdings->items, holdings->count + 1, sizeof *items);

    if (items == NULL)
        return fi_fail(fault, FI_NO_MEMORY);
    holdings->items = items;
    struct holding *const added = &items[holdings->count++];
    *added = (struct holding){.key = *key};
    fi_append(added->registry, sizeof added->registry, "%s", registry);
    fi_append(added->file.text, sizeof added->file.text, "%s", file);
    return true;
}

static bool gather_file(struct gathering *gathering, const struct fi_settings *settings,
                        const char *file, struct fi_fault *fault)
{
    struct fi_damage damage = gathering->damage;
    struct fi_credentials keys = {0};
    const bool read = user_keys_load_to_revoke(&keys, settings, file, &damage, fault);
    bool ok = read || fault->reason != FI_CANCELLED;

    if (!read && damage.report != NULL)
        damage.report(NULL, fault->message);
    gathering->holdings->incomplete |= !read || damage.outage.reason == FI_REGISTRY_DOWN;
    for (size_t i = 0; ok && i < keys.count; i++)
        ok = add(gathering->holdings, &keys.items[i], settings->registry, file, fault);
    fi_credentials_free(&keys);
    return ok;
}

static bool gather(struct gathering *gathering, const struct fi_settings *settings,
                   struct fi_fault *fault)
{
    const char *const user = gathering->holdings->user.text;
    struct fi_settings local = *settings;
    char source[2 * FI_PATH_SIZE] = "";

    fi_append(source, sizeof source, "%s\n%s", settings->registry, settings->registry_command);
    if (name_map_find(&gathering->sources, source) != NULL)
        return true;
    name_map_add(&gathering->sources, source, 0);
    local.registry_command[0] = '\0';
    return gather_file(gathering, settings, user, fault) &&
           (strcmp(gathering->typed, user) == 0 ||
            gather_file(gathering, &local, gathering->typed, fault));
}

static void note_unread(struct gathering *gathering, const char *service, struct fi_fault *cause)
{
    gathering->holdings->incomplete = true;
    fi_fail_at(cause, "cannot tell where %s takes keys from", fi_shown(service).text);
    if (gathering->damage.report != NULL)
        gathering->damage.report(NULL, cause->message);
}

/* Any line of any stack may name a source of its own, whoever wrote it. */
static bool gather_stack(void *context, const char *name, struct fi_fault *fault)
{
    const struct fi_service service = {.name = name, .stacks = {name}};
    struct stack stack = {0};
    struct fi_fault cause;
    const bool loaded = stack_load(&stack, name, &cause);
    bool ok = true;

    if (!loaded)
        note_unread(context, name, &cause);
    for (size_t i = 0; loaded && ok && i < stack.count; i++) {
        struct fi_settings settings;

        if (stack.rules[i].kind != RULE_FACEIN)
            continue;
        if (service_settings(&settings, &service, stack.rules[i].arguments, &cause))
            ok = gather(context, &settings, fault);
        else
            note_unread(context, name, &cause);
    }
    stack_free(&stack);
    return ok;
}

bool holdings_load(struct holdings *holdings, const char *typed,
                   void (*report)(void *context, const char *message), struct fi_fault *fault)
{
    struct gathering gathering = {.holdings = holdings, .typed = typed, .damage.report = report};

    holdings->count = 0;
    roster_account_name(&holdings->user, typed);
    bool ok = gather(&gathering, holdings->settings, fault);
    ok = ok && stack_each_name(gather_stack, &gathering, fault);
    name_map_free(&gathering.sources);
    return ok;
}

void holdings_free(struct holdings *holdings)
{
    free(holdings->items);
    *holdings = (struct holdings){0};
}

bool holdings_include_file(const struct holdings *holdings, const char *file)
{
    for (size_t i = 0; i < holdings->count; i++) {
        if (strcmp(holdings->items[i].file.text, file) == 0)
            return true;
    }
    return strcmp(holdings->user.text, file) == 0;
}

enum removal holdings_remove(const struct holdings *holdings, const struct fi_key_id *id,
                             struct fi_fault *fault)
{
    bool elsewhere = holdings->incomplete;
    bool failed = false;

    for (size_t i = 0; i < holdings->count; i++) {
        const struct holding *const holding = &holdings->items[i];
        struct fi_fault cause;

        if (!fi_key_id_equal(&holding->key.id, id))
            continue;
        if (holding->key.from_command) {
            elsewhere = true;
        } else if (!fi_registry_remove(holding->registry, holding->file.text, id, &cause)) {
            *fault = cause;
            failed = true;
        }
    }
    if (failed)
        return NOT_REMOVED;
    return elsewhere ? REMOVED_HERE : REMOVED_EVERYWHERE;
}
