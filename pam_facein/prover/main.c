/* facein-prover: one request from the module or the facein command, then exit. */
#include <openssl/crypto.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "pam_facein/prover/broker/key.h"
#include "pam_facein/prover/operations.h"

static const struct operation {
    enum fi_operation number;
    struct fi_event (*run)(const struct fi_request *request);
} operations[] = {
    {FI_OPERATION_PROVE, operation_prove},         {FI_OPERATION_CREATE, operation_create},
    {FI_OPERATION_INSPECT, operation_inspect},     {FI_OPERATION_AGENT, operation_agent},
    {FI_OPERATION_SSH_AGENT, operation_ssh_agent}, {FI_OPERATION_STORE, operation_create},
    {FI_OPERATION_OBTAIN, operation_create},       {FI_OPERATION_RECALL, operation_create},
    {FI_OPERATION_GLANCE, operation_glance},       {FI_OPERATION_SET_PIN, operation_set_pin},
};

/* The route and the binding are the channel's, whatever the challenge would like. */
static bool came_by_its_route(const struct fi_request *request)
{
    const bool bound_here =
        fi_traits(request->operation)->signs_here && fi_route_is_bound(request->channel);

    return request->challenge.route == request->channel && request->binding.present == bound_here;
}

static struct fi_event serve(const struct fi_request *request)
{
    if (!came_by_its_route(request))
        return fi_event_error(FI_WRONG_ROUTE);
    for (size_t i = 0; i < FI_COUNT(operations); i++) {
        if (operations[i].number == request->operation)
            return operations[i].run(request);
    }
    return fi_event_error(FI_PROVER_FAULT);
}

/* Workers could not open openssl.cnf, and nobody reads the error texts that take 0.3 ms to load. */
static bool start_libcrypto(void)
{
    return OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_LOAD_CRYPTO_STRINGS,
                               NULL) == 1;
}

int main(void)
{
    struct fi_credentials credentials = {0};
    struct fi_request request;
    struct stat channel;

    if (fstat(FI_CHANNEL_FD, &channel) != 0 || !S_ISSOCK(channel.st_mode)) {
        fputs("facein-prover: this program is started by pam_facein and facein, not by hand\n",
              stderr);
        return 2;
    }
    signal(SIGPIPE, SIG_IGN);
    if (prctl(PR_SET_DUMPABLE, 0) != 0 || chdir("/") != 0 || !start_libcrypto() ||
        !fi_request_receive(FI_CHANNEL_FD, &request, &credentials))
        _exit(1);
    alarm(prover_lifetime_seconds(&request));
    const struct fi_event result = serve(&request);
    /* The caller is waiting for this exit, and the libraries' clean-up would only delay it. */
    _exit(fi_event_send(FI_CHANNEL_FD, &result) ? 0 : 1);
}
