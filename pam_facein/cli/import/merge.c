#include "pam_facein/cli/import/merge.h"

#include <string.h>

#include "common/registry/registry_edit.h"

static bool has_handle(const struct fi_credential *credential)
{
    return credential->handle_length > 0 || credential->resident;
}

static bool strengthen(struct fi_credential *stored, const struct fi_credential *offered,
                       bool correct_rp_id)
{
    const bool verifies = offered->always_verify && !stored->always_verify;
    const bool ends_sooner =
        offered->expires != 0 && (stored->expires == 0 || offered->expires < stored->expires);
    const bool same_rp_id = strcmp(stored->rp_id, offered->rp_id) == 0;
    const bool gains_handle = same_rp_id && has_handle(offered) && !has_handle(stored);
    const bool moves = correct_rp_id && !same_rp_id;

    stored->always_verify |= verifies;
    if (ends_sooner)
        stored->expires = offered->expires;
    if (gains_handle) {
        memcpy(stored->handle, offered->handle, sizeof stored->handle);
        stored->handle_length = offered->handle_length;
        stored->resident = offered->resident;
    }
    if (moves)
        memcpy(stored->rp_id, offered->rp_id, sizeof stored->rp_id);
    return verifies || ends_sooner || gains_handle || moves;
}

enum merge_effect merge_plan(const struct fi_credentials *stored, struct fi_credential *credential,
                             bool correct_rp_id)
{
    const struct fi_credential *const twin = fi_credentials_find(stored, &credential->id);
    const struct fi_credential offered = *credential;

    if (twin == NULL) {
        fi_credential_unique_label(credential, stored);
        return MERGE_ADD;
    }
    *credential = *twin;
    return strengthen(credential, &offered, correct_rp_id) ? MERGE_UPDATE : MERGE_NOTHING;
}
