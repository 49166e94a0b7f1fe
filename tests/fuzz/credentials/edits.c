/* Edits of a user's file in any state: the one key comes and goes, and no other line is lost. */
#include "common/registry/registry_edit.h"
#include "pam_facein/cli/import/merge.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/unit/support/files.h"

#define LINE "facein1 eddsa label=bare rp=ssh:work key=FN93y5/KWPE1d4m1k+6upYJW7xVGH7I9brMaUC+LovY="

struct census {
    size_t copies; /* of the edited key */
    size_t others; /* lines, sound or not */
    size_t other_bytes;
};

static struct census count(struct fi_span text, const struct fi_key_id *id)
{
    struct fi_lines lines = fi_lines_over(text);
    struct census census = {0};
    struct fi_credential credential;
    struct fi_span line;

    while (fi_lines_next(&lines, &line)) {
        if (fi_credential_parse(&credential, line, &fault) && fi_key_id_equal(&credential.id, id)) {
            census.copies++;
        } else {
            census.others++;
            census.other_bytes += line.length;
        }
    }
    return census;
}

static void require_edited(struct fi_span before, struct fi_span after, const struct fi_key_id *id,
                           size_t copies)
{
    const struct census was = count(before, id), is = count(after, id);

    REQUIRE(is.copies == copies && is.others == was.others && is.other_bytes == was.other_bytes);
}

static void require_stored(struct fi_span before, const struct fi_key_id *id, size_t copies)
{
    struct fi_file file = {0};

    REQUIRE(!exists(FI_REGISTRY_DIRECTORY "/alice") ||
            fi_trusted_read(&file, FI_REGISTRY_DIRECTORY "/alice", FI_CREDENTIAL_FILE_MAX, &fault));
    require_edited(before, fi_file_span(&file), id, copies);
    fi_file_free(&file);
}

static struct fi_credential prepare(struct fi_span text)
{
    struct fi_credential credential;

    files_reset();
    put_span(FI_REGISTRY_DIRECTORY "/alice", text);
    REQUIRE(fi_credential_parse(&credential, fi_span_of(LINE), &fault));
    return credential;
}

PARSER('e', enroll_and_revoke)
{
    struct fi_credential credential = prepare(input);
    const bool added =
        explained(fi_registry_add(FI_REGISTRY_DIRECTORY, "alice", &credential, &fault));

    require_stored(input, &credential.id, added ? 1 : count(input, &credential.id).copies);
    REQUIRE(fi_registry_remove(FI_REGISTRY_DIRECTORY, "alice", &credential.id, &fault));
    require_stored(input, &credential.id, 0);
}

PARSER('m', merge)
{
    struct fi_credential credential = prepare(input);
    struct fi_user_file file = {0};
    struct fi_registry registry;

    credential.always_verify = true;
    REQUIRE(fi_registry_open(&registry, FI_REGISTRY_DIRECTORY, FI_ABSENT_FAILS, &fault));
    REQUIRE(fi_registry_read(&registry, "alice", &file, &(struct fi_damage){0}, &fault));
    fi_registry_close(&registry);
    if (merge_plan(&file.credentials, &credential, false) != MERGE_NOTHING &&
        explained(fi_user_file_put(&file, &credential, &fault)))
        require_edited(input, fi_file_span(&file.file), &credential.id, 1);
    REQUIRE(credential.always_verify);
    fi_user_file_free(&file);
}
