#include "pam_facein/cli/machine/user_keys.h"

#include <stdlib.h>
#include <string.h>

#include "common/registry/registry_command.h"
#include "common/registry/revoked.h"
#include "common/registry/sources.h"
#include "pam_facein/cli/machine/name_map.h"

struct command {
    struct name_map answers; /* a struct fi_file for each user */
    bool down;
    struct fi_fault outage;
};

static struct name_map commands;

static bool copy_file(struct fi_file *copy, const struct fi_file *file, struct fi_fault *fault)
{
    *copy = (struct fi_file){calloc(file->length + 1, 1), file->length};
    if (copy->text == NULL)
        return fi_fail(fault, FI_NO_MEMORY);
    memcpy(copy->text, fi_file_span(file).text, file->length);
    return true;
}

static bool run_once(struct fi_file *output, const char *path, const char *user, uint16_t seconds,
                     struct fi_fault *fault)
{
    struct command *const command = name_map_add(&commands, path, sizeof *command);
    struct fi_file *const answer =
        command != NULL ? name_map_add(&command->answers, user, sizeof *answer) : NULL;

    *output = (struct fi_file){0};
    if (answer == NULL)
        return fi_fail(fault, FI_NO_MEMORY);
    if (answer->text != NULL)
        return copy_file(output, answer, fault);
    if (command->down) {
        *fault = command->outage;
        return false;
    }
    if (fi_registry_command_run(output, path, user, seconds, fault)) {
        if (copy_file(answer, output, fault))
            return true;
        fi_file_free(output);
    }
    /* A name that the command may not be given says nothing of the command. */
    command->down = user[0] != '-';
    command->outage = *fault;
    return false;
}

const struct fi_fault *user_keys_outage(const struct fi_settings *settings)
{
    const struct command *const command = name_map_find(&commands, settings->registry_command);

    return command != NULL && command->down ? &command->outage : NULL;
}

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

static bool mark_from_memory(struct fi_credentials *list, struct fi_fault *fault)
{
    static struct {
        bool read;
        struct stat status;
        bool sound;
        struct fi_revoked revoked;
        struct fi_fault fault;
    } last;
    struct stat status = {0};

    if (lstat(FI_REVOKED_PATH, &status) != 0)
        return fi_revoked_apply(list, fault);
    if (!last.read || !same_file(&status, &last.status)) {
        fi_revoked_free(&last.revoked);
        last.sound = fi_revoked_load(&last.revoked, &last.fault);
        last.status = status;
        last.read = true;
    }
    fi_revoked_mark(&last.revoked, list);
    if (!last.sound)
        *fault = last.fault;
    return last.sound;
}

static bool mark_if_possible(struct fi_credentials *list, struct fi_fault *fault)
{
    mark_from_memory(list, fault);
    return true;
}

bool user_keys_load(struct fi_credentials *list, const struct fi_settings *settings,
                    const char *user, struct fi_damage *damage, struct fi_fault *fault)
{
    static const struct fi_source_readers readers = {run_once, mark_from_memory};

    return fi_sources_load_with(&readers, list, settings, user, damage, fault);
}

bool user_keys_load_local(struct fi_credentials *list, const char *registry, const char *user,
                          struct fi_damage *damage, struct fi_fault *fault)
{
    struct fi_settings settings = {0};

    fi_append(settings.registry, sizeof settings.registry, "%s", registry);
    return user_keys_load(list, &settings, user, damage, fault);
}

bool user_keys_load_to_revoke(struct fi_credentials *list, const struct fi_settings *settings,
                              const char *user, struct fi_damage *damage, struct fi_fault *fault)
{
    static const struct fi_source_readers readers = {run_once, mark_if_possible};

    return fi_sources_load_with(&readers, list, settings, user, damage, fault);
}
