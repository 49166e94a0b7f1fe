/* A whole import of any format: the registry gets sound lines only, and gets them once. */
#include <dirent.h>
#include <stdio.h>

#include "common/base/encoding.h"
#include "common/registry/registry.h"
#include "pam_facein/cli/import/import.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/unit/support/files.h"

#define SOURCE SCRATCH "/source"

/* With a user, nobody else may have gained a file. */
static size_t count_registered(const char *user)
{
    DIR *const listing = opendir(FI_REGISTRY_DIRECTORY);
    size_t count = 0;

    REQUIRE(listing != NULL);
    for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        struct fi_credentials list = {0};
        struct fi_damage damage = {0};

        if (entry->d_name[0] == '.')
            continue;
        REQUIRE(user == NULL || strcmp(entry->d_name, user) == 0);
        REQUIRE(fi_registry_load(&list, FI_REGISTRY_DIRECTORY, entry->d_name, &damage, &fault));
        REQUIRE(damage.count == 0);
        count += list.count;
        fi_credentials_free(&list);
    }
    closedir(listing);
    return count;
}

static bool run_import(const char *user, struct import_result *result)
{
    const struct import_request request = {
        .file = SOURCE, .user = user, .origin = "pam://testhost", .yes = true};

    *result = (struct import_result){0};
    output_collect();
    const bool ok = import_file(&request, result, &fault);
    REQUIRE(is_harmless_lines(output_collected()));
    return explained(ok);
}

static void check_import(struct fi_span text, const char *user)
{
    struct import_result result;

    files_reset();
    put_span(SOURCE, text);
    if (!run_import(user, &result)) {
        REQUIRE(count_registered(user) == 0);
        return;
    }
    REQUIRE(count_registered(user) == result.added);
    REQUIRE(run_import(user, &result) && result.added == 0);
}

PARSER('u', file_of_one_user)
{
    check_import(input, "alice");
}

PARSER('a', file_of_all_users)
{
    check_import(input, NULL);
}

PARSER('k', ssh_key_file_bytes)
{
    char text[8192] = "-----BEGIN OPENSSH PRIVATE KEY-----\n";

    if (fi_base64_append(text, sizeof text, as_bytes(input), FI_BASE64_PADDED) &&
        fi_append(text, sizeof text, "\n-----END OPENSSH PRIVATE KEY-----\n"))
        check_import(fi_span_of(text), "alice");
}
