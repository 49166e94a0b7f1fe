#include "tests/unit/support/login.h"

#include "common/base/clock.h"

void login_prepare(struct login *login, const struct forge *forge, enum fi_route route)
{
    *login = (struct login){
        .forge = *forge,
        .enrolled = {signer_new(&fi_eddsa).credential, forge->signer.credential},
        .credentials = {login->enrolled, FI_COUNT(login->enrolled)},
        .host_keys = {.count = 2},
        .verifier = {.challenge = forge->challenge,
                     .credentials = &login->credentials,
                     .host_keys = &login->host_keys,
                     .state_directory = "/nonexistent",
                     .read_only = true,
                     .deadline = fi_deadline_in(600000)},
    };
    login->verifier.challenge.route = route;
    seeded_fill(login->host_keys.fingerprints, sizeof login->host_keys.fingerprints);
    login->forge.proof.binding.present = route == FI_ROUTE_AGENT || route == FI_ROUTE_SSH;
    memcpy(login->forge.proof.binding.fingerprint, login->host_keys.fingerprints[1],
           FI_BINDING_SIZE);
    if (route == FI_ROUTE_SSH_AGENT) {
        SUCCEEDS(fi_credential_set_rp_id(&login->enrolled[1], SPAN("ssh:"), &fault));
        login->forge.signer.credential = login->enrolled[1];
    }
}

void login_begin(struct login *login)
{
    SUCCEEDS(fi_verifier_begin(&login->verifier, &fault));
    login->forge.challenge = login->verifier.challenge;
}

bool login_finish(struct login *login)
{
    return fi_verifier_finish(&login->verifier, fi_span_of(forge_line(&login->forge).text), &fault);
}

bool login_run(struct login *login)
{
    login_begin(login);
    forge_prove(&login->forge);
    return login_finish(login);
}
