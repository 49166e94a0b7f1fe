#include "pam_facein/cli/enable/safeguards.h"

#include <string.h>

#include "common/base/escape.h"
#include "pam_facein/cli/enable/drop_in.h"
#include "pam_facein/cli/enable/sshd_safeguards.h"
#include "pam_facein/cli/keys/key_session.h"
#include "pam_facein/cli/machine/enrol_advice.h"
#include "pam_facein/cli/machine/routes.h"
#include "pam_facein/cli/machine/sshd_access.h"
#include "pam_facein/cli/machine/stores.h"
#include "pam_facein/cli/ui/command.h"

#define NAMES_IN_A_ROW 50

static bool stranded_from_sshd(const struct person *person, const struct fi_settings *settings,
                               const struct sshd_settings *sshd)
{
    const bool by_file = person->has_ssh_keys && sshd->public_key;

    if (person->account.uid == 0 && settings->admits_sk &&
        person_sk_keys(person->account.name, settings) > 0 &&
        sshd_admits_root_by_key(fi_span_of(sshd->permit_root_login)))
        return false;
    /* Under any other value, sshd throws root's answer to the challenge away. */
    if (person->account.uid == 0 && strcmp(sshd->permit_root_login, "yes") != 0)
        return by_file && strcmp(sshd->permit_root_login, "no") != 0;
    return person->keys == 0 && (by_file || (person->has_password && sshd_took_passwords(sshd)));
}

static bool is_stranded(const struct person *person, const struct fi_service *service,
                        const struct fi_settings *settings, const struct sshd_settings *sshd)
{
    if (service->kind == FI_SERVICE_SSHD)
        return stranded_from_sshd(person, settings, sshd);
    if (person->keys > 0 || !person->has_password)
        return false;
    return service->kind == FI_SERVICE_SUDO ? person->uses_sudo == ANSWER_YES
                                            : person_uses(person, service);
}

/* What keeps us from telling whether a person with no key would lose the service, or NULL. */
static const char *doubt_about(const struct person *person, const struct fi_service *service)
{
    if (person->keys > 0 || !person_uses(person, service))
        return NULL;
    if (person->password_unknown)
        return "they have no shadow entry, and their password may be kept elsewhere";
    return service->kind == FI_SERVICE_SSHD && person->ssh_keys_unknown
               ? "root cannot look into their ~/.ssh"
               : NULL;
}

static bool report_doubts(const struct fi_service *service, const struct people *people)
{
    size_t count = 0;

    for (size_t i = 0; i < people->count; i++) {
        const char *const doubt = doubt_about(&people->items[i], service);

        if (doubt == NULL)
            continue;
        cli_warn(
            "cannot tell whether %s would lose %s: %s; give them a key, or check that yourself",
            fi_shown(people->items[i].account.name).text, service->name, doubt);
        count++;
    }
    return count > 0;
}

static void name_stranded(const struct fi_service *service, char *names, bool root)
{
    cli_warn("these accounts would lose %s: %s; for each, %s%s", service->name, names,
             enrol_advice("USER").text,
             root && service->kind == FI_SERVICE_SSHD ? " (root also needs PermitRootLogin yes)"
                                                      : "");
    names[0] = '\0';
}

/* They may well have no FaceIn at their end, and need no other key. */
static void advise_on_sk_keys(const struct fi_service *service, const struct fi_settings *settings,
                              const char *user)
{
    if (service->kind == FI_SERVICE_SSHD && !settings->admits_sk)
        cli_warn("%s has an OpenSSH sk key, with which stock ssh logs in if you add --allow-sk",
                 fi_shown(user).text);
    else if (service->runs_command)
        cli_warn("%s has an OpenSSH sk key, which serves %s through 'ssh -A' if you add --routes "
                 "%s,ssh-agent",
                 fi_shown(user).text, service->name,
                 routes_text(routes_in_use(service, settings)).text);
}

static bool report_stranded(const struct fi_service *service, const struct fi_settings *settings,
                            const struct people *people, const struct sshd_settings *sshd)
{
    char names[NAMES_IN_A_ROW * (sizeof(struct fi_shown) + 2)] = "";
    size_t count = 0;
    bool root = false;
    const char *sk_holder = NULL;

    for (size_t i = 0; i < people->count; i++) {
        const struct account *const account = &people->items[i].account;

        if (!is_stranded(&people->items[i], service, settings, sshd))
            continue;
        if (sk_holder == NULL && person_sk_keys(account->name, settings) > 0)
            sk_holder = account->name;
        root = root || account->uid == 0;
        fi_append(names, sizeof names, "%s%s", names[0] != '\0' ? ", " : "",
                  fi_shown(account->name).text);
        if (++count % NAMES_IN_A_ROW == 0) {
            name_stranded(service, names, root);
            root = false;
        }
    }
    if (names[0] != '\0')
        name_stranded(service, names, root);
    if (sk_holder != NULL)
        advise_on_sk_keys(service, settings, sk_holder);
    else if (count > 0 && service->kind == FI_SERVICE_SSHD)
        cli_warn("for somebody with stock OpenSSH alone, give 'facein add' the .pub line of a key "
                 "from 'ssh-keygen -t ecdsa-sk -O verify-required'%s",
                 settings->admits_sk ? "" : ", and add --allow-sk here");
    return count > 0;
}

static bool report_single_key(const struct people *people, const struct fi_service *service)
{
    const struct person *restricted = NULL;

    for (size_t i = 0; i < people->count; i++) {
        const struct person *const person = &people->items[i];

        if (!person->administrator || person->keys < 2)
            continue;
        if (person_is_unrestricted(person, service))
            return false;
        restricted = person;
    }
    if (restricted != NULL)
        cli_warn("%s has two keys, but is not known to be allowed every command",
                 fi_shown(restricted->account.name).text);
    cli_warn("no administrator has two keys, so losing one would lock you out; for a backup, %s",
             enrol_advice("USER").text);
    return true;
}

static bool report_no_way_back(const char *way_back)
{
    const struct fi_credentials none = {0};
    struct attached_keys keys;
    struct fi_fault ignored;

    if (way_back != NULL || key_inspect(&keys, &none, 0, &ignored))
        return false;
    cli_warn("no key is attached to this host, so a fault in SSH would lock you out; say how you "
             "would get back in, as in --way-back \"the provider's rescue console\"");
    return true;
}

static bool report_untested(const struct stack_plan *plan)
{
    const bool found = plan->untested_module[0] != '\0';

    if (found)
        cli_warn("%s also requires %s, which FaceIn does not know and which may need the "
                 "password; first see the key admit without --only",
                 plan->service->name, fi_shown(plan->untested_module).text);
    return found;
}

/* The key would admit, but to a home that stays locked. A seal is no proof that it would open. */
static bool report_encrypted_home(const struct fi_service *service, const struct people *people)
{
    if (!fi_service_starts_local_session(service) && service->kind != FI_SERVICE_SSHD)
        return false;
    const struct store *store = encrypted_home_in_stack(service->stacks[0]);
    const char *sign = store != NULL ? store->module : NULL;

    for (size_t i = 0; store == NULL && i < people->count; i++) {
        store = encrypted_home_of(&people->items[i].account);
        sign = people->items[i].account.home;
    }
    if (store != NULL)
        cli_warn("%s may need the login password to open an encrypted home (%s), and %s would no "
                 "longer ask for it; leave --only out, or see --login-password in "
                 "facein-keyring(1)",
                 store->name, fi_shown(sign).text, service->name);
    return store != NULL;
}

static bool report_other_rules(const struct stack_plan *plan)
{
    if (plan->admits_otherwise)
        cli_warn("the stack of %s would still admit some users without the key, by a rule such as "
                 "a trusted group or a fingerprint reader; remove that rule",
                 plan->service->name);
    return plan->admits_otherwise;
}

static bool report_skipped_rule(const struct stack_plan *plan)
{
    const bool found = plan->mode.allow_sk && plan->barring_module[0] != '\0';

    if (found)
        cli_warn("a login under --allow-sk would skip %s, an auth rule that can keep people out of "
                 "sshd; make it an account rule, or leave --allow-sk out",
                 fi_shown(plan->barring_module).text);
    return found;
}

size_t safeguards_report(const struct stack_plan *plan, const struct fi_settings *settings,
                         const struct people *people, const struct sshd_settings *sshd,
                         const char *way_back)
{
    size_t dangers = 0;

    if (plan->u2f_was_second)
        cli_warn("warning: %s now takes the password and the key together; it would take the key "
                 "alone, %s",
                 plan->service->name, plan->mode.touch ? "with a mere touch" : "with its PIN");
    if (plan->service->kind == FI_SERVICE_SSHD)
        dangers += sshd_report_dangers(sshd, settings, people, plan->mode.only);
    if (!plan->mode.only) {
        /* Without nouserok, pam_u2f was already refusing those who have no key. */
        const bool strands =
            plan->u2f_was_needed && report_stranded(plan->service, settings, people, sshd);
        return strands && plan->u2f_spared_some ? 1 : 0;
    }
    dangers += report_single_key(people, plan->service);
    dangers += report_stranded(plan->service, settings, people, sshd);
    dangers += report_doubts(plan->service, people);
    dangers += report_encrypted_home(plan->service, people);
    dangers += report_other_rules(plan);
    dangers += report_untested(plan);
    dangers += report_skipped_rule(plan);
    dangers += report_no_way_back(way_back);
    return dangers;
}
