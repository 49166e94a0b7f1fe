#include <limits.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "pam_facein/cli/machine/audit.h"
#include "pam_facein/cli/sealed/own_file.h"
#include "pam_facein/cli/sealed/shelf.h"

#define PLACE ".local/share/facein/secrets"

/* No variable moves it: git, cron and sudo each start us with others. */
static bool locate(struct store *store, struct fi_fault *fault)
{
    const struct passwd *const user = getpwuid(getuid());

    if (user == NULL)
        return fi_failf(fault, FI_UNKNOWN_USER, "user %u has no account, and so no entries",
                        getuid());
    store->account = account_of(user);
    return (user->pw_dir[0] == '/' &&
            fi_append(store->directory, sizeof store->directory, "%s/" PLACE, user->pw_dir)) ||
           fi_failf(fault, FI_BAD_INPUT,
                    "your home's path is relative or too long to hold entries");
}

struct store *store_open(struct fi_fault *fault)
{
    struct store *const store = calloc(1, sizeof *store);

    if (store == NULL) {
        fi_fail(fault, FI_NO_MEMORY);
        return NULL;
    }
    store->lock = -1;
    if ((prctl(PR_SET_DUMPABLE, 0) == 0 ||
         fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot close our memory to other processes")) &&
        locate(store, fault))
        return store;
    store_close(store);
    return NULL;
}

void store_close(struct store *store)
{
    if (store == NULL)
        return;
    if (store->lock >= 0)
        close(store->lock);
    fi_credentials_free(&store->daily);
    sodium_memzero(store, sizeof *store);
    free(store);
}

bool store_remove(struct store *store, const char *name, struct fi_fault *fault)
{
    bool exists;

    if (!store_has(store, name, &exists, fault))
        return false;
    if (!exists)
        return true;
    if (!shelf_lock(store, fault) ||
        !own_file_remove(shelf_path(store, name, SECRET_SUFFIX).text, fault))
        return false;
    cli_audit("secret-removed", (const char *const[]){"entry", name, NULL});
    return true;
}

static void log_release(const char *name, const struct asker *asker)
{
    char directory[PATH_MAX];

    cli_audit("secret-released",
              (const char *const[]){
                  "entry", name, "command", asker->logged != NULL ? asker->logged : asker->command,
                  "directory", getcwd(directory, sizeof directory) != NULL ? directory : "", NULL});
}

bool store_release(struct store *store, const char *name, const struct asker *asker,
                   struct secret *secret, struct fi_fault *fault)
{
    struct fi_credentials daily = {0};
    struct entry entry = {0};
    struct age_seal seal;
    const bool ok = shelf_require(store, name, fault) && entry_read(&entry, store, name, fault) &&
                    shelf_keys(&daily, store, SHELF_DAILY, fault) &&
                    entry_open(secret, &seal, store, &entry, &daily, asker->command, fault);

    if (ok)
        log_release(name, asker);
    sodium_memzero(&seal, sizeof seal);
    entry_free(&entry);
    fi_credentials_free(&daily);
    return ok;
}

bool store_is_opened_by(const char *name, const struct fi_event *answer, struct fi_fault *fault)
{
    struct store *const store = store_open(fault);
    struct entry entry = {0};
    struct age_seal seal;
    struct secret secret;
    const bool ok = store != NULL && entry_read(&entry, store, name, fault) &&
                    holder_wrapping(&seal.wrapping, answer, fault) &&
                    entry_unseal(&secret, &seal, &entry, fault);

    secret_wipe(&secret);
    sodium_memzero(&seal, sizeof seal);
    entry_free(&entry);
    store_close(store);
    return ok;
}

bool store_seal(struct store *store, const struct secret *secret, struct fi_fault *fault)
{
    if (store->lock < 0 || store->daily.count == 0)
        return fi_fail(fault, FI_SYSTEM_ERROR);
    if (!secret_check_name(secret->name, fault) ||
        !entry_seal(store, secret, &store->daily.items[0], &store->backups, fault))
        return false;
    cli_audit("secret-sealed", (const char *const[]){"entry", secret->name, NULL});
    return true;
}
