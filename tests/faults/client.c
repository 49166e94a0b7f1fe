/*
 * usage: fault_client HOST-KEY-GLOB
 * The far end of the remote routes, without ssh in between: answers each challenge on stdin with
 * a proof from the real prover and alice's credentials in /srv/client, or with an empty line.
 */
#include <err.h>
#include <stdio.h>
#include <string.h>

#include "common/channel/prover_call.h"
#include "common/registry/registry.h"
#include "common/verifier/host_keys.h"

static void show(void *context, const struct fi_event *event, const char *text)
{
    (void)context, (void)event, (void)text;
}

int main(int argc, char **argv)
{
    const struct fi_dialogue dialogue = {.approval = "a test", .show = show};
    struct fi_credentials credentials = {0};
    struct fi_damage damage = {0};
    struct fi_host_keys host_keys = {0};
    struct fi_fault fault = {.message = "usage: fault_client HOST-KEY-GLOB"};
    char line[2 * FI_LINE_SIZE];

    if (argc != 2 || !fi_host_keys_load(&host_keys, argv[1], &fault) ||
        !fi_registry_load(&credentials, "/srv/client", "alice", &damage, &fault))
        errx(1, "%s", fault.message);
    while (fgets(line, sizeof line, stdin) != NULL) {
        struct fi_request request = {.operation = FI_OPERATION_PROVE,
                                     .pin_mode = FI_PIN_MODE_NEVER,
                                     .timeout = 10,
                                     .credentials = &credentials};
        struct fi_event proof;

        const bool parsed =
            fi_challenge_parse(&request.challenge, fi_span_trim(fi_span_of(line)), &fault);
        request.channel = request.challenge.route;
        request.binding.present = fi_route_is_bound(request.channel);
        memcpy(request.binding.fingerprint, host_keys.fingerprints[0], FI_BINDING_SIZE);
        puts(parsed && fi_prover_call(&request, &dialogue, &proof, &fault) ? proof.text : "");
        fflush(stdout);
    }
    fi_credentials_free(&credentials);
    return 0;
}
