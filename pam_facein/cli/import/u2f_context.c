#include "pam_facein/cli/import/u2f_context.h"

#include <stdlib.h>
#include <string.h>

#include "pam_facein/cli/ui/terminal.h"

static bool is_source(const struct importer *importer, const char *path)
{
    const struct stat *const source = &importer->source.status;
    struct stat status;

    return stat(path, &status) == 0 && status.st_dev == source->st_dev &&
           status.st_ino == source->st_ino;
}

static bool reads_for(const struct u2f_setup *setup, const struct importer *importer,
                      const char *user)
{
    struct account account = {0};
    struct fi_fault ignored;

    return (u2f_is_central(setup) || account_find(&account, user, &ignored)) &&
           is_source(importer, u2f_authfile(setup, &account).text);
}

/* Narrows the machine's set-ups to those that read the source, if any does. */
static bool keep_readers(struct u2f_setups *setups, const struct importer *importer)
{
    size_t kept = 0;

    for (size_t i = 0; i < setups->count; i++) {
        if (reads_for(&setups->items[i], importer, importer->user))
            setups->items[kept++] = setups->items[i];
    }
    if (kept > 0)
        setups->count = kept;
    return kept > 0;
}

bool u2f_context_find(struct u2f_context *context, const struct importer *importer,
                      struct fi_fault *fault)
{
    struct u2f_setups *const machine = &context->machine;
    struct u2f_setup *const setup = &context->setup;

    if (!u2f_setups_find(machine, fault))
        return false;
    context->read_here = keep_readers(machine, importer);
    if (importer->request->setup != NULL)
        *setup = *importer->request->setup;
    else if (machine->count > 0)
        *setup = machine->items[0];
    else
        return u2f_setup_read(setup, "", "", fault);
    for (size_t i = 0; i < machine->count; i++) {
        setup->always_verify |= machine->items[i].always_verify;
        if (machine->items[i].max_devices > setup->max_devices)
            setup->max_devices = machine->items[i].max_devices;
    }
    return true;
}

static bool origins_agree(const struct u2f_context *context, struct fi_fault *fault)
{
    const struct u2f_setup *const first = &context->setup;

    for (size_t i = 0; i < context->machine.count; i++) {
        const struct u2f_setup *const other = &context->machine.items[i];

        if (strcmp(first->origin, other->origin) != 0 || strcmp(first->appid, other->appid) != 0)
            return fi_failf(fault, FI_BAD_INPUT,
                            "pam_u2f's origin or appid differs between %s (%s) and %s (%s); say "
                            "which these keys have with --origin",
                            fi_shown(first->stack.text).text, fi_shown(first->origin).text,
                            fi_shown(other->stack.text).text, fi_shown(other->origin).text);
    }
    return true;
}

static bool set_rp_id(char rp_id[static FI_RP_ID_MAX + 1], const char *text, struct fi_fault *fault)
{
    struct fi_credential checked;

    if (!fi_credential_set_rp_id(&checked, fi_span_of(text), fault))
        return false;
    memcpy(rp_id, checked.rp_id, sizeof checked.rp_id);
    return true;
}

static void explain(const struct u2f_setup *setup, const struct import_request *request)
{
    printf("Using the RP ID %s, ", fi_shown(setup->origin).text);
    if (request->origin != NULL)
        puts("from --origin.");
    else if (setup->origin_is_default)
        puts("pam_u2f's default on this host. If the keys were made elsewhere, pass --origin.");
    else
        printf("from pam_u2f's origin= in %s.\n", fi_shown(setup->stack.text).text);
    if (strcmp(setup->appid, setup->origin) != 0)
        printf("Credentials in the old format get its appid, %s.\n", fi_shown(setup->appid).text);
    if (setup->always_verify)
        puts("pam_u2f asks for a PIN or fingerprint here, so these keys always will.");
}

bool u2f_context_settle(struct u2f_context *context, const struct importer *importer,
                        struct fi_fault *fault)
{
    const struct import_request *const request = importer->request;
    struct u2f_setup *const setup = &context->setup;
    const char *const origin = request->origin != NULL ? request->origin : setup->origin;
    const bool keeps_appid = strcmp(origin, setup->origin) == 0;
    const char *const appid = keeps_appid ? setup->appid : origin;
    const bool told = request->origin != NULL || request->setup != NULL;

    if ((!told && !origins_agree(context, fault)) ||
        !set_rp_id(setup->appid, request->appid != NULL ? request->appid : appid, fault) ||
        !set_rp_id(setup->origin, origin, fault))
        return false;
    explain(setup, request);
    /* With no pam_u2f line and no proof to come, nothing would show a wrong guess. */
    if (told || setup->stack.text[0] != '\0' || importer->needs_proof || request->yes ||
        request->dry_run || !terminal_present())
        return true;
    fflush(stdout);
    return terminal_confirm("Were these keys made for that RP ID?", true) ||
           fi_failf(fault, FI_CANCELLED, "nothing was imported; name the RP ID with --origin");
}

static bool is_personal(const struct u2f_context *context, const struct importer *importer,
                        const char *user)
{
    const struct u2f_setup usual = {0};

    for (size_t i = 0; i < context->machine.count; i++) {
        if (!u2f_is_central(&context->machine.items[i]) &&
            reads_for(&context->machine.items[i], importer, user))
            return true;
    }
    return reads_for(&usual, importer, user);
}

/* Under a user's home the file is confined already. That leaves root's home, and expand's %u. */
bool u2f_context_owner(const struct u2f_context *context, const struct importer *importer,
                       struct account *owner)
{
    struct fi_fault ignored;
    char *const path = realpath(importer->request->file, NULL);
    const char *name = "root";
    char *rest = NULL;

    if (context->read_here && u2f_is_central(&context->setup))
        name = NULL;
    for (char *next = path; name != NULL && !is_personal(context, importer, name); next = NULL)
        name = path != NULL ? strtok_r(next, "/", &rest) : NULL;
    const bool found = name != NULL && account_find(owner, name, &ignored);
    free(path);
    return found;
}
