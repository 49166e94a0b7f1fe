#include "pam_facein/cli/machine/sudo.h"

#include <errno.h>
#include <limits.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "pam_facein/cli/machine/roster.h"
#include "pam_facein/cli/machine/sudo_programs.h"

struct policy {
    struct sudo_program program;
    struct sudo_sources sources;
    char host[256];
    struct sudoers files;
    bool known;
    struct fi_fault doubt;
    /* With a directory, the files are not all, so sudo lists the rules of one user at a time. */
    struct sudoers listing;
    char listed_user[FI_USER_MAX + 1];
};

static struct {
    bool loaded;
    struct policy policies[SUDO_PROGRAMS_MAX];
    size_t count;
    const struct sudoers_planned *planned;
} machine;

/* With no question, it is about the rules that grant commands. */
struct inquiry {
    const struct sudoers_question *question;
    bool unasked;
    bool to_all;
};

/* Like sudo, this keeps the plain name if there is no other to be had. */
static void resolve_host(struct policy *policy)
{
    const struct addrinfo hints = {.ai_flags = AI_CANONNAME};
    struct addrinfo *found = NULL;

    if (getaddrinfo(policy->host, NULL, &hints, &found) != 0)
        return;
    policy->host[0] = '\0';
    fi_append(policy->host, sizeof policy->host, "%s", found->ai_canonname);
    freeaddrinfo(found);
}

/* Both programs drop a line that they cannot parse, and they parse different things. */
static bool load_policy(struct policy *policy, struct fi_fault *fault)
{
    const char *const path = policy->sources.sudoers.text;

    if (gethostname(policy->host, sizeof policy->host) != 0)
        return fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot learn this host's name");
    if (!sudo_program_sources(&policy->sources, &policy->program, fault) ||
        !sudoers_read(&policy->files, path, policy->host, fault))
        return false;
    if (policy->sources.resolves_host)
        resolve_host(policy);
    return sudo_program_accepts(&policy->program, path, fault);
}

static void load_policies(void)
{
    struct sudo_program programs[SUDO_PROGRAMS_MAX];

    if (machine.loaded)
        return;
    machine.loaded = true;
    machine.count = sudo_programs_find(programs);
    for (size_t i = 0; i < machine.count; i++) {
        struct policy *const policy = &machine.policies[i];

        *policy = (struct policy){.program = programs[i], .files.planned = machine.planned};
        policy->known = load_policy(policy, &policy->doubt);
    }
}

void sudo_suppose(const struct sudoers_planned *planned)
{
    for (size_t i = 0; i < machine.count; i++) {
        sudoers_free(&machine.policies[i].files);
        sudoers_free(&machine.policies[i].listing);
    }
    machine.count = 0;
    machine.loaded = false;
    machine.planned = planned;
}

bool sudo_may_mention(const char *word)
{
    load_policies();
    for (size_t i = 0; i < machine.count; i++) {
        const struct policy *const policy = &machine.policies[i];

        if (!policy->known || policy->sources.has_directory)
            return true;
        for (size_t s = 0; s < policy->files.count; s++) {
            if (strstr(policy->files.statements[s].text, word) != NULL)
                return true;
        }
    }
    return false;
}

/* Some versions end with a failure for a user who has no rule, so the listing itself decides. */
static bool load_listing(struct policy *policy, const char *user, struct fi_fault *fault)
{
    const char *const command[] = {policy->program.name, "-n", "-l", "-U", user, NULL};
    struct fi_file output = {0};

    if (strcmp(policy->listed_user, user) == 0)
        return true;
    sudoers_free(&policy->listing);
    policy->listed_user[0] = '\0';
    const bool ok = program_ask(command, &output, fault) != ANSWER_UNKNOWN &&
                    sudoers_read_listing(&policy->listing, fi_file_span(&output), fault);
    fi_file_free(&output);
    if (ok)
        fi_append(policy->listed_user, sizeof policy->listed_user, "%s", user);
    return ok || fi_fail_at(fault, "sudo also takes rules from LDAP or SSSD");
}

static struct sudoers_verdict judge(const struct sudoers *sudoers,
                                    const struct sudoers_caller *caller, struct inquiry inquiry)
{
    if (inquiry.to_all)
        return sudoers_grants_all(sudoers, caller);
    return inquiry.question != NULL ? sudoers_ask(sudoers, caller, inquiry.question)
                                    : sudoers_grants(sudoers, caller, inquiry.unasked);
}

static struct sudoers_verdict consult(struct policy *policy, struct sudoers_caller caller,
                                      struct inquiry inquiry)
{
    /* A failure is kept, so that a hung directory is waited for only once. */
    if (policy->known && policy->sources.has_directory)
        policy->known = load_listing(policy, caller.name, &policy->doubt);
    if (!policy->known)
        return (struct sudoers_verdict){.answer = ANSWER_UNKNOWN, .doubt = policy->doubt};
    caller.host = policy->host;
    caller.is_sudo_rs = policy->sources.is_sudo_rs;
    const struct sudoers_verdict by_files = judge(&policy->files, &caller, inquiry);
    if (!policy->sources.has_directory)
        return by_files;
    const struct sudoers_verdict by_listing = judge(&policy->listing, &caller, inquiry);
    /* sudo's listing knows nothing of a planned file, so there only a value that is set counts. */
    if (machine.planned != NULL && inquiry.question != NULL && by_listing.answer == ANSWER_YES &&
        !by_listing.value.set)
        return by_files;
    /* Only the files can name the line. */
    return by_listing.answer == by_files.answer && by_files.place.text[0] != '\0' ? by_files
                                                                                  : by_listing;
}

struct sudoers_verdict sudo_either(struct sudoers_verdict first, struct sudoers_verdict second)
{
    return first.answer == ANSWER_YES || second.answer == ANSWER_NO ? first : second;
}

/* A group may well have no name, but a name service that fails leaves that open. */
static bool name_group(struct sudoers_group *group, gid_t id, struct fi_fault *fault)
{
    const char *const name = roster_group_numbered(id);

    if (name == NULL && errno != 0 && errno != ENOENT)
        return fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot look up the group %u", id);
    group->id = id;
    fi_append(group->name, sizeof group->name, "%s", name != NULL ? name : "");
    return true;
}

bool sudo_load_groups(struct sudoers_group **groups, size_t *count, const struct account *account,
                      struct fi_fault *fault)
{
    gid_t *const ids = reallocarray(NULL, NGROUPS_MAX, sizeof *ids);
    int found = NGROUPS_MAX;

    if (ids != NULL && roster_groups(account->name, account->gid, ids, &found) > 0)
        *groups = calloc((size_t)found, sizeof **groups);
    bool ok = *groups != NULL;
    if (!ok)
        fi_failf(fault, FI_SYSTEM_ERROR, "cannot list the groups of %s",
                 fi_shown(account->name).text);
    for (*count = 0; ok && *count < (size_t)found; ++*count)
        ok = name_group(&(*groups)[*count], ids[*count], fault);
    free(ids);
    return ok;
}

static struct sudoers_verdict inquire(const struct account *account, struct inquiry inquiry)
{
    struct sudoers_caller caller = {.name = account->name, .uid = account->uid};
    struct sudoers_verdict verdict = {.answer = ANSWER_UNKNOWN};
    struct sudoers_group *groups = NULL;

    load_policies();
    if (sudo_load_groups(&groups, &caller.group_count, account, &verdict.doubt)) {
        caller.groups = groups;
        verdict.answer = ANSWER_NO;
        for (size_t i = 0; i < machine.count; i++)
            verdict = sudo_either(verdict, consult(&machine.policies[i], caller, inquiry));
    }
    free(groups);
    return verdict;
}

struct sudoers_verdict sudo_ask(const struct account *account,
                                const struct sudoers_question *question)
{
    return inquire(account, (struct inquiry){.question = question});
}

struct sudoers_verdict sudo_admits(const struct account *account)
{
    return inquire(account, (struct inquiry){.unasked = false});
}

struct sudoers_verdict sudo_admits_to_all(const struct account *account)
{
    return inquire(account, (struct inquiry){.to_all = true});
}

bool sudo_is_on(const struct sudoers_value *value)
{
    return value->set && !value->negated;
}

static bool is_off(const struct sudoers_value *value)
{
    return value->negated;
}

static bool is_not_zero(const struct sudoers_value *value)
{
    const bool is_zero = value->text[0] != '\0' && value->text[strspn(value->text, "+-0.")] == '\0';
    return !value->negated && !is_zero;
}

static bool is_not_root(const struct sudoers_value *value)
{
    return sudo_is_on(value) && strcmp(value->text, "root") != 0 && strcmp(value->text, "#0") != 0;
}

static struct sudoers_verdict ask(const struct account *account, const char *setting,
                                  bool (*holds)(const struct sudoers_value *value))
{
    return sudo_ask(account, &(struct sudoers_question){setting, holds});
}

struct sudoers_verdict sudo_waives(const struct account *account)
{
    const struct sudoers_verdict by_rule = inquire(account, (struct inquiry){.unasked = true});

    return sudo_either(by_rule, sudo_either(ask(account, "authenticate", is_off),
                                            ask(account, "exempt_group", sudo_is_on)));
}

struct sudoers_verdict sudo_caches(const struct account *account)
{
    return ask(account, "timestamp_timeout", is_not_zero);
}

struct sudoers_verdict sudo_asks_for_another(const struct account *account)
{
    return sudo_either(
        ask(account, "rootpw", sudo_is_on),
        sudo_either(ask(account, "targetpw", sudo_is_on), ask(account, "runaspw", sudo_is_on)));
}

struct sudoers_verdict sudo_defaults_to_another_target(const struct account *account)
{
    return ask(account, "runas_default", is_not_root);
}
