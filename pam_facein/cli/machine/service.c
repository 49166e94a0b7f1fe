#include "pam_facein/cli/machine/service.h"

#include <ctype.h>
#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/escape.h"
#include "pam_facein/cli/machine/program.h"
#include "pam_facein/cli/stack/marks.h"

#define NAME_MAX_LENGTH 48
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_-.+@"

/* Services are compared by address, so each has one place for as long as the command runs. */
static struct {
    const struct fi_service *items[FI_SERVICES_MAX + 1];
    size_t count;
    struct fi_service unlisted[FI_SERVICES_MAX];
    char names[FI_SERVICES_MAX][NAME_MAX_LENGTH + 1];
} table;

/* libpam looks a service up in lower case, and the name goes into PAM lines. */
static bool is_valid_name(const char *name)
{
    return isalnum((unsigned char)name[0]) && strlen(name) <= NAME_MAX_LENGTH &&
           name[strspn(name, NAME_LETTERS)] == '\0';
}

static const struct fi_service *add_unlisted(const char *name)
{
    if (table.count == FI_SERVICES_MAX)
        return NULL;
    struct fi_service *const service = &table.unlisted[table.count];
    fi_append(table.names[table.count], sizeof table.names[0], "%s", name);
    *service = *fi_service_named("");
    service->name = service->stacks[0] = service->summary = table.names[table.count];
    service->advice = "FaceIn does not know this program; keep a root shell open while you try it.";
    table.items[table.count++] = service;
    return service;
}

static const struct fi_service *find(const char *name)
{
    for (const struct fi_service *const *item = table.items; *item != NULL; item++) {
        if (strcmp(name, (*item)->name) == 0 || *item == fi_service_named(name))
            return *item;
    }
    return NULL;
}

/* A link shares another service's block, and a name with a dot is mostly somebody's backup. */
static bool holds_block(const char *name)
{
    const struct fi_path path = fi_path_in(STACK_DIRECTORY, name);
    struct fi_file text = {0};
    struct fi_fault ignored;
    struct stat status;

    const bool holds = lstat(path.text, &status) == 0 && S_ISREG(status.st_mode) &&
                       stack_read_file(&text, path.text, &ignored) &&
                       marks_seen(fi_file_span(&text), strchr(name, '.') != NULL ? name : NULL);
    fi_file_free(&text);
    return holds;
}

static void fill_table(void)
{
    struct dirent **entries = NULL;

    if (table.count > 0)
        return;
    for (; fi_known_services[table.count].name != NULL; table.count++)
        table.items[table.count] = &fi_known_services[table.count];
    const int count = scandir(STACK_DIRECTORY, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        const char *const file = entries[i]->d_name;
        /* An interrupted run can leave a substack's copy that no block names. */
        const size_t prefix = strlen(MARK_SUBSTACK);
        const char *const name = strncmp(file, MARK_SUBSTACK, prefix) == 0 ? file + prefix : file;

        if (is_valid_name(name) && find(name) == NULL && holds_block(file))
            add_unlisted(name);
        free(entries[i]);
    }
    free(entries);
}

const struct fi_service *service_at(size_t index)
{
    fill_table();
    return index < table.count ? table.items[index] : NULL;
}

bool service_is_listed(const char *stack)
{
    fill_table();
    return find(stack) != NULL;
}

bool service_is_shared_file(const char *stack)
{
    static const char *const patterns[] = {
        "common-*",          "base-*",          "system-auth*", "password-auth*",
        "fingerprint-auth*", "postlogin*",      "config-util",  "system-services",
        "system-*login",     "smartcard-auth*", "other",        "facein-*",
    };

    for (size_t i = 0; i < FI_COUNT(patterns); i++) {
        if (fnmatch(patterns[i], stack, 0) == 0)
            return true;
    }
    return false;
}

static bool unknown_service(const char *name, struct fi_fault *fault)
{
    struct fi_nearest nearest = {.typed = fi_span_trim(fi_span_of(name))};

    for (size_t i = 0; i < table.count; i++)
        fi_nearest_offer(&nearest, table.items[i]->name);
    return fi_failf(
        fault, FI_BAD_INPUT, "unknown service \"%s\"%s", fi_shown(name).text,
        fi_nearest_advice(&nearest, "\"", "\"",
                          "; facein-enable(1) lists them, or name a file in " STACK_DIRECTORY)
            .text);
}

bool service_named(const struct fi_service **service, const char *name, struct fi_fault *fault)
{
    char stack[NAME_MAX_LENGTH + 1];
    struct fi_path path;

    fill_table();
    if (!fi_span_copy(fi_span_trim(fi_span_of(name)), stack, sizeof stack))
        return unknown_service(name, fault);
    for (char *letter = stack; *letter != '\0'; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    *service = find(stack);
    if (*service != NULL)
        return true;
    if (!is_valid_name(stack) || !stack_locate(&path, stack))
        return unknown_service(name, fault);
    if (service_is_shared_file(stack))
        return fi_failf(fault, FI_BAD_INPUT,
                        "%s is no service, but a file that services include or fall back on; name "
                        "each service, such as sudo or login",
                        stack);
    *service = add_unlisted(stack);
    return *service != NULL ||
           fi_failf(fault, FI_BAD_INPUT, "FaceIn manages at most %d services; disable some first",
                    FI_SERVICES_MAX);
}

bool service_installed(const struct fi_service *service)
{
    struct fi_path path;
    return stack_locate(&path, service->stacks[0]) ||
           (service->program != NULL && program_locate(&path, service->program));
}

bool service_list_add(const struct fi_service **list, size_t *count, const char *name,
                      struct fi_fault *fault)
{
    const struct fi_service *service = NULL;

    if (!service_named(&service, name, fault))
        return false;
    for (size_t i = 0; i < *count; i++) {
        if (list[i] == service)
            return true;
    }
    list[(*count)++] = service;
    return true;
}
