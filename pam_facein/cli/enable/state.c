#include "pam_facein/cli/enable/state.h"

#include <string.h>
#include <unistd.h>

#include "pam_facein/cli/enable/drop_in.h"
#include "pam_facein/cli/stack/plan.h"

#define ARGUMENTS_MAX 32

bool service_settings(struct fi_settings *settings, const struct fi_service *service,
                      const char *arguments, struct fi_fault *fault)
{
    char copy[STACK_LINE_SIZE] = "";
    const char *words[ARGUMENTS_MAX];
    size_t count = 0;
    char *rest = NULL;
    struct fi_damage elsewhere = {0};

    fi_append(copy, sizeof copy, "%s", arguments);
    for (const char *word = strtok_r(copy, " \t", &rest); word != NULL && count < ARGUMENTS_MAX;
         word = strtok_r(NULL, " \t", &rest))
        words[count++] = word;
    return fi_settings_load(settings, service->stacks[0], words, count, &elsewhere, fault);
}

static bool read_stack(struct service_state *state, const struct fi_service *service,
                       const char *name, struct fi_fault *fault)
{
    struct stack stack = {0};
    bool ok = stack_load(&stack, name, fault);
    const struct stack_rule *const facein = stack_find(&stack, RULE_FACEIN);
    const struct stack_rule *const u2f = stack_find(&stack, RULE_U2F);

    state->takes_password = state->takes_password || stack_find(&stack, RULE_PASSWORD) != NULL;
    if (u2f != NULL && !state->holds_u2f) {
        state->holds_u2f = true;
        state->password_and_u2f = stack_needs_password_and_u2f(&stack);
        state->u2f = *u2f;
        state->u2f_file = stack.files[u2f->file];
    }
    if (facein != NULL && !state->enabled) {
        state->enabled = true;
        ok = service_settings(&state->settings, service, facein->arguments, fault);
        state->touch = ok && !state->settings.verification_required;
    }
    stack_free(&stack);
    return ok;
}

static bool has_drifted(struct stack_plan *plan)
{
    struct edits edits = {0};
    struct fi_fault ignored;
    const bool drifted = !plan_enable(&edits, plan, &ignored) || edits.count > 0;

    edits_free(&edits);
    return drifted;
}

static void add_sshd_settings(struct service_state *state, struct stack_plan *plan)
{
    struct sshd_settings sshd;
    struct fi_fault ignored;

    state->only = state->only && state->mode.only;
    state->settings.admits_sk = state->mode.allow_sk;
    state->unconfirmed = geteuid() != 0 || !sshd_settings_read(&sshd, &ignored);
    if (state->unconfirmed)
        return;
    state->settings.admits_sk = sshd_methods_of(&sshd).sk_key_admits;
    state->only = state->enabled && !state->takes_password && !sshd.methods_vary &&
                  sshd_demands_facein(&sshd);
    state->takes_password =
        sshd.use_pam ? state->takes_password && (sshd.password || sshd.keyboard_interactive)
                     : sshd.password;
    plan->no_password = !plan->mode.only && !sshd_took_passwords(&sshd);
}

bool service_state_read(struct service_state *state, const struct fi_service *service,
                        struct fi_fault *fault)
{
    struct marks marks;

    *state = (struct service_state){.installed = service_installed(service)};
    fi_settings_default(&state->settings);
    if (!state->installed)
        return true;
    if (!plan_recorded(&marks, service, fault))
        return false;
    state->managed = marks.present;
    if (service->kind == FI_SERVICE_SSHD && !marks.present) {
        state->managed = sshd_has_drop_in();
        marks.mode = sshd_drop_in_mode();
    }
    state->mode = marks.mode;
    for (const char *const *name = service->stacks; *name != NULL; name++) {
        if (!read_stack(state, service, *name, fault))
            return false;
    }
    struct stack_plan plan = {service, marks.mode, .no_password = marks.no_password};
    state->only = state->enabled && !state->takes_password;
    if (service->kind == FI_SERVICE_SSHD)
        add_sshd_settings(state, &plan);
    state->drifted = state->managed && has_drifted(&plan);
    fi_append(state->barring_module, sizeof state->barring_module, "%s", plan.barring_module);
    return state->enabled || service_settings(&state->settings, service, "", fault);
}
