/* Administrators whom one lost key would shut out, and groups that make a key needless. */
#include <grp.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/escape.h"
#include "pam_facein/cli/doctor/checks.h"
#include "pam_facein/cli/machine/enrol_advice.h"
#include "pam_facein/cli/machine/expiry.h"

static const struct root_group {
    const char *name;
    const char *power;
} root_groups[] = {
    {"docker", "start a container that mounts /"},
    {"lxd", "start a container that mounts /"},
    {"incus-admin", "start a container that mounts /"},
    {"microk8s", "start a container that mounts /"},
    {"libvirt", "give this machine's disks to a virtual machine"},
    {"disk", "write to this machine's disks"},
};

static void check_keys_of(struct findings *findings, const struct person *person)
{
    const char *const name = person->account.name;

    if (person->keys == 0)
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_RISK, "no-key", name},
                                    "%s is an administrator with no usable key",
                                    fi_shown(name).text),
                       "%s", enrol_advice(name).text);
    else if (person->keys == 1)
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_RISK, "one-key", name},
                                    "%s is an administrator with one key and no backup",
                                    fi_shown(name).text),
                       "take a second key, and %s", enrol_advice(name).text);
}

static void check_expiry(struct findings *findings, const char *name, uint32_t day)
{
    if (day != 0)
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_RISK, "expiry", name},
                                    "the last key of %s, an administrator, expires on %s",
                                    fi_shown(name).text, fi_date_text(day).text),
                       "before then, %s", enrol_advice(name).text);
}

void check_administrators(struct findings *findings, const struct machine *machine)
{
    for (size_t i = 0; i < machine->people.count; i++) {
        const struct person *const person = &machine->people.items[i];

        if (person->administrator)
            check_keys_of(findings, person);
        check_expiry(findings, person->account.name, expiry_of(person, &machine->settings));
    }
}

static bool is_member(const struct account *account, const struct group *group)
{
    for (char *const *member = group->gr_mem; *member != NULL; member++) {
        if (strcmp(*member, account->name) == 0)
            return true;
    }
    return account->gid == group->gr_gid;
}

static void report_member(struct findings *findings, const struct root_group *group,
                          const char *user)
{
    char subject[FINDING_ID_SIZE] = "";

    fi_append(subject, sizeof subject, "%s:%s", group->name, user);
    finding_remedy(findings_add(findings, (struct topic){SEVERITY_RISK, "root-group", subject},
                                "%s is in the group %s, so any of their programs can %s, and "
                                "become root with no key",
                                fi_shown(user).text, group->name, group->power),
                   "run 'sudo gpasswd --delete %s %s', and use sudo for that work",
                   fi_shown(user).text, group->name);
}

void check_groups(struct findings *findings, const struct machine *machine)
{
    for (size_t i = 0; i < FI_COUNT(root_groups); i++) {
        const struct group *const group = getgrnam(root_groups[i].name);

        for (size_t j = 0; group != NULL && j < machine->people.count; j++) {
            const struct account *const account = &machine->people.items[j].account;
            if (account->uid != 0 && is_member(account, group))
                report_member(findings, &root_groups[i], account->name);
        }
    }
}
