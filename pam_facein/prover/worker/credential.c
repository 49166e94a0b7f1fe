/* From what a key says of a credential, made or recalled, to FaceIn's form of it. */
#include "pam_facein/prover/worker/device.h"

#include "common/formats/passkey.h"

bool worker_begin_credential(struct fi_credential *credential, struct fi_bytes id)
{
    *credential = (struct fi_credential){.rp_id = FI_RP_ID, .label = FI_DEFAULT_LABEL};
    struct fi_writer handle = fi_writer_over(credential->handle, sizeof credential->handle);

    fi_write_raw(&handle, id.data, id.length);
    credential->handle_length = handle.length;
    return handle.length > 0;
}

bool worker_read_credential(struct fi_credential *credential, const fido_cred_t *given)
{
    const struct fi_bytes id = {fido_cred_id_ptr(given), fido_cred_id_len(given)};
    const struct fi_bytes key = {fido_cred_pubkey_ptr(given), fido_cred_pubkey_len(given)};
    const struct fi_suite *const suite =
        fido_cred_type(given) == fi_eddsa.cose_algorithm ? &fi_eddsa : &fi_es256;
    struct fi_fault ignored;

    return fido_cred_type(given) == suite->cose_algorithm &&
           worker_begin_credential(credential, id) &&
           fi_passkey_set_raw_key(credential, suite, key, &ignored);
}
