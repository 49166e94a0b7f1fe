/* A set of changes to the registry, which are told and audited only once they are on disk. */
#ifndef FACEIN_CLI_IMPORT_CHANGES_H
#define FACEIN_CLI_IMPORT_CHANGES_H

#include "common/registry/registry_edit.h"
#include "common/settings/settings.h"
#include "common/system/atomic_file.h"

/* Beyond this many, changes are only counted; a dry run lists them all. */
#define CHANGES_LISTED_MAX 1000

enum change_kind {
    CHANGE_ADD,
    CHANGE_UPDATE,
    CHANGE_REMOVE,
    CHANGE_KINDS
};

struct changes {
    const char *command;
    bool dry_run;
    struct fi_settings settings;
    struct fi_registry registry; /* for reading; its directory's fd is -1 if there is none yet */
    size_t counts[CHANGE_KINDS];

    struct fi_batch batch;
    bool locked;
    struct change *listed;
    size_t listed_count;
};

/* Takes no lock, so that a wait for a touch holds up nobody. Ending is safe after a failure too. */
FI_CHECKED bool changes_begin(struct changes *changes, const char *command, bool dry_run,
                              struct fi_fault *fault);
/* Comes before reading any file that is to be replaced. Does nothing twice, or in a dry run. */
FI_CHECKED bool changes_lock(struct changes *changes, struct fi_fault *fault);
/* Damaged lines are kept and not reported. The caller frees the file, after a failure too. */
FI_CHECKED bool changes_read(const struct changes *changes, const char *user,
                             struct fi_user_file *file, struct fi_fault *fault);
/* Empty text removes the user's file. */
FI_CHECKED bool changes_stage(struct changes *changes, const char *user, struct fi_span text,
                              struct fi_fault *fault);
void changes_note(struct changes *changes, enum change_kind kind, const char *user,
                  const struct fi_credential *credential);
size_t changes_total(const struct changes *changes);
/* The origin is where the changes came from, for the audit line. */
FI_CHECKED bool changes_commit(struct changes *changes, const char *origin, struct fi_fault *fault);
void changes_end(struct changes *changes);

/* "local, agent, ssh, paste" */
struct route_names {
    char text[48];
};

struct route_names routes_served(const struct fi_credential *credential);

#endif
