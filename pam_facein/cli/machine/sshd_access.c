#include "pam_facein/cli/machine/sshd_access.h"

#include <arpa/inet.h>
#include <fnmatch.h>
#include <grp.h>
#include <stdio.h>
#include <string.h>

#include "common/base/escape.h"
#include "common/system/process.h"

#define GRACE_SECONDS_MIN 20 /* to find the key, type its PIN and touch it */
#define SFTP_ALONE "sftp"    /* internal-sftp or sftp-server */
#define GROUPS_MAX 1024
#define PATTERN_SIZE 1024

struct login {
    const struct account *account;
    bool by_sk_key;
    char address[64];
    struct fi_span report;
};

typedef bool matcher(struct fi_span pattern, const struct login *login);

/* sshd knows only "*" and "?", so a bracket must stand for itself. */
static bool glob_matches(struct fi_span pattern, const char *text)
{
    char quoted[2 * PATTERN_SIZE] = "";

    for (size_t i = 0; i < pattern.length; i++)
        fi_append(quoted, sizeof quoted, "%s%c",
                  pattern.text[i] == '[' || pattern.text[i] == '\\' ? "\\" : "", pattern.text[i]);
    return fnmatch(quoted, text, 0) == 0;
}

static bool network_holds(struct fi_span network, const char *address)
{
    const int family = strchr(address, ':') != NULL ? AF_INET6 : AF_INET;
    uint8_t wanted[16], actual[16];
    char text[INET6_ADDRSTRLEN];
    struct fi_span base;
    uint64_t bits;

    if (!fi_span_split(&network, '/', &base) || !fi_span_copy(base, text, sizeof text) ||
        !fi_span_number(network, family == AF_INET ? 32 : 128, &bits) ||
        inet_pton(family, text, wanted) != 1 || inet_pton(family, address, actual) != 1)
        return false;
    for (size_t i = 0; i < bits; i++) {
        if (((wanted[i / 8] ^ actual[i / 8]) & (0x80 >> i % 8)) != 0)
            return false;
    }
    return true;
}

static bool hosts_hold(struct fi_span list, const char *address)
{
    struct fi_span host;
    bool found = false;

    for (bool more = true; more;) {
        more = fi_span_split(&list, ',', &host);
        const bool negated = fi_span_skip_caseless(&host, "!");
        if (!glob_matches(host, address) && !network_holds(host, address))
            continue;
        if (negated)
            return false;
        found = true;
    }
    return found;
}

static bool names_user(struct fi_span pattern, const struct login *login)
{
    const char *const at = memrchr(pattern.text, '@', pattern.length);

    if (at == NULL)
        return glob_matches(pattern, login->account->name);
    const size_t length = (size_t)(at - pattern.text);
    return glob_matches((struct fi_span){pattern.text, length}, login->account->name) &&
           hosts_hold((struct fi_span){at + 1, pattern.length - length - 1}, login->address);
}

static bool names_group(struct fi_span pattern, const struct login *login)
{
    gid_t groups[GROUPS_MAX];
    int count = GROUPS_MAX;

    getgrouplist(login->account->name, login->account->gid, groups, &count);
    for (int i = 0; i < count && i < GROUPS_MAX; i++) {
        const struct group *const group = getgrgid(groups[i]);

        if (group != NULL && glob_matches(pattern, group->gr_name))
            return true;
    }
    return false;
}

/* 'sshd -T' prints these lists, a pattern to a line, but does not apply them. */
static const struct list {
    const char *keyword;
    matcher *matches;
    bool allows;
} lists[] = {
    {"DenyUsers", names_user, false},
    {"AllowUsers", names_user, true},
    {"DenyGroups", names_group, false},
    {"AllowGroups", names_group, true},
};

static bool passes(const struct list *list, const struct login *login)
{
    struct fi_lines lines = fi_lines_over(login->report);
    struct fi_span pattern;
    bool empty = true;

    for (; sshd_next_value(&lines, list->keyword, &pattern); empty = false) {
        if (list->matches(pattern, login))
            return list->allows;
    }
    return empty || !list->allows;
}

static bool is_set_to(const struct login *login, const char *keyword, const char *value)
{
    return fi_span_is_caseless(sshd_value(login->report, keyword), value);
}

static bool blame(struct sshd_obstacle *obstacle, const struct login *login, const char *setting,
                  const char *remedy)
{
    obstacle->setting = setting;
    return fi_failf(&obstacle->fault, FI_REFUSED,
                    "sshd's %s keeps %s from logging in with a key from %s; %s", setting,
                    fi_shown(login->account->name).text, fi_shown(login->address).text, remedy);
}

bool sshd_admits_root_by_key(struct fi_span permit_root_login)
{
    return fi_span_is_caseless(permit_root_login, "yes") ||
           fi_span_is_caseless(permit_root_login, "prohibit-password") ||
           fi_span_is_caseless(permit_root_login, "without-password");
}

static bool judge(const struct login *login, const struct sshd_settings *settings,
                  struct sshd_obstacle *obstacle)
{
    const struct fi_span command = sshd_value(login->report, "ForceCommand");
    uint64_t grace;

    for (size_t i = 0; i < FI_COUNT(lists); i++) {
        if (!passes(&lists[i], login))
            return blame(obstacle, login, lists[i].keyword, "change that list");
    }
    if (login->account->uid == 0 && !is_set_to(login, "PermitRootLogin", "yes") &&
        !(login->by_sk_key &&
          sshd_admits_root_by_key(sshd_value(login->report, "PermitRootLogin"))))
        return blame(obstacle, login, "PermitRootLogin", "enrol another administrator, or say yes");
    if (is_set_to(login, "RefuseConnection", "yes"))
        return blame(obstacle, login, "RefuseConnection", "take it out");
    if (memmem(command.text, command.length, SFTP_ALONE, strlen(SFTP_ALONE)) != NULL)
        return blame(obstacle, login, "ForceCommand", "it leaves no shell for mending things");
    if (!is_set_to(login, "ChrootDirectory", "none") && !is_set_to(login, "ChrootDirectory", ""))
        return blame(obstacle, login, "ChrootDirectory", "it leaves no way to mend this host");
    if (is_set_to(login, "MaxAuthTries", "0"))
        return blame(obstacle, login, "MaxAuthTries", "raise it");
    if (fi_span_number(sshd_value(login->report, "LoginGraceTime"), GRACE_SECONDS_MIN - 1,
                       &grace) &&
        grace > 0)
        return blame(obstacle, login, "LoginGraceTime", "leave 20 seconds for PIN and touch");
    if (sshd_demands_facein(settings) && strstr(settings->methods, "publickey") != NULL &&
        is_set_to(login, "PubkeyAuthentication", "no"))
        return blame(obstacle, login, "PubkeyAuthentication", "AuthenticationMethods needs it");
    return true;
}

bool sshd_lets_in(const struct sshd_settings *settings, const struct account *account,
                  bool by_sk_key, struct sshd_obstacle *obstacle)
{
    struct login login = {.account = account, .by_sk_key = by_sk_key, .address = "127.0.0.1"};
    struct fi_file report = {0};
    char session[256] = "", local[64] = "127.0.0.1", port[8] = "22", connection[640] = "";

    obstacle->setting = NULL;
    if (fi_inherited_value("SSH_CONNECTION", session, sizeof session))
        sscanf(session, "%63s %*s %63s %7s", login.address, local, port);
    fi_append(connection, sizeof connection, "user=%s,host=%s,addr=%s,laddr=%s,lport=%s",
              account->name, login.address, login.address, local, port);
    bool ok = sshd_report(&report, settings, connection, &obstacle->fault) ||
              fi_fail_at(&obstacle->fault, "cannot tell whether sshd lets %s in",
                         fi_shown(account->name).text);
    login.report = fi_file_span(&report);
    ok = ok && judge(&login, settings, obstacle);
    fi_file_free(&report);
    return ok;
}
