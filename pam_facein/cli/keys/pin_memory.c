#include "pam_facein/cli/keys/pin_memory.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "common/base/escape.h"
#include "pam_facein/cli/keys/key_session.h"
#include "pam_facein/cli/ui/ask.h"

#define KEYS_MAX 4

struct entry {
    char user[FI_USER_MAX + 1];
    struct fi_pin pin; /* empty once it is in doubt */
    uint8_t most_tries;
    bool passed;
};

static struct {
    bool open;
    bool alone; /* at the last check, one key was attached */
    size_t count;
    struct fi_credential credentials[KEYS_MAX];
    struct entry entries[KEYS_MAX];
} memory;

void pin_memory_begin(void)
{
    memory.open =
        prctl(PR_SET_DUMPABLE, 0) == 0 && mlock(memory.entries, sizeof memory.entries) == 0;
}

void pin_memory_end(void)
{
    sodium_memzero(&memory, sizeof memory);
}

void pin_memory_keep(const char *user, const struct fi_credential *credential,
                     const struct fi_pin *pin)
{
    size_t i = 0;

    while (i < memory.count && !fi_key_id_equal(&memory.credentials[i].id, &credential->id))
        i++;
    if (!memory.open || i == KEYS_MAX)
        return;
    memory.count += i == memory.count ? 1 : 0;
    memory.credentials[i] = *credential;
    memory.entries[i] = (struct entry){.pin = *pin};
    fi_append(memory.entries[i].user, sizeof memory.entries[i].user, "%s", user);
}

/* A try that has gone may have been ours, if the PIN was changed meanwhile. */
static void judge(struct entry *entry, uint8_t tries)
{
    if (tries < entry->most_tries || tries <= FI_PIN_RESERVE || tries == FI_UNKNOWN)
        sodium_memzero(&entry->pin, sizeof entry->pin);
    entry->most_tries = tries;
    entry->passed = entry->pin.text[0] != '\0';
}

/* A prompt names its key only by label, and a key that is not known here may have any. */
static bool labels_tell_apart(const struct attached_keys *keys)
{
    for (size_t i = 0; i < keys->count; i++) {
        if (keys->items[i].verdict != FI_MINE || keys->items[i].credential == NULL)
            return false;
        for (size_t j = 0; j < i; j++) {
            if (strcmp(keys->items[i].credential->label, keys->items[j].credential->label) == 0)
                return false;
        }
    }
    return true;
}

void pin_memory_check(void)
{
    const struct fi_credentials known = {memory.credentials, memory.count};
    struct attached_keys keys;
    struct fi_fault ignored;

    for (size_t i = 0; i < memory.count; i++)
        memory.entries[i].passed = false;
    if (memory.count == 0 || !key_inspect(&keys, &known, 0, &ignored) || !labels_tell_apart(&keys))
        return;
    memory.alone = keys.count == 1;
    for (size_t i = 0; i < keys.count; i++)
        judge(&memory.entries[keys.items[i].credential - memory.credentials], keys.items[i].tries);
}

/* sudoers can reword a prompt, or have it be for root's key. Then the person is asked. */
static bool is_prompt_for(const char *prompt, const char *label, const char *user)
{
    char start[sizeof(struct fi_shown) + 32] = "";
    char end[sizeof(struct fi_shown) + 32] = "";

    fi_append(start, sizeof start, "PIN of key \"%s\" to approve ", fi_shown(label).text);
    fi_append(end, sizeof end, " for %s (", fi_shown(user).text);
    return strstr(prompt, start) != NULL && strstr(prompt, end) != NULL;
}

bool pin_memory_ask(const char *user, const char *prompt, char *reply, size_t size,
                    struct fi_fault *fault)
{
    for (size_t i = 0; i < memory.count; i++) {
        struct entry *const entry = &memory.entries[i];
        const bool only_choice = memory.alone && user != NULL && strcmp(user, entry->user) == 0;

        if (entry->passed &&
            (only_choice || is_prompt_for(prompt, memory.credentials[i].label, entry->user))) {
            entry->passed = false;
            fflush(stdout);
            fprintf(stderr, "Touch key \"%s\"; its PIN is not asked again.\n",
                    fi_shown(memory.credentials[i].label).text);
            return fi_span_copy(fi_span_of(entry->pin.text), reply, size) ||
                   fi_fail(fault, FI_SYSTEM_ERROR);
        }
    }
    return ask_secret(prompt, reply, size, fault);
}
