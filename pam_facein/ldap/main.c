/* facein-ldap USER: a registry command that reads an LDAP directory. */
#include "pam_facein/ldap/lookup.h"

#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/registry/registry.h"
#include "common/registry/registry_command.h"
#include "common/system/atomic_file.h"

#define USAGE "usage: facein-ldap USER\nPrints the user's credential lines; see facein-ldap(8).\n"
#define EXIT_USAGE 2

/* Root takes the registry's account, to see what a login would and to refresh the cache. */
static bool leave_root(struct fi_fault *fault)
{
    if (geteuid() != 0)
        return true;
    const struct passwd *const account = getpwnam(FI_REGISTRY_ACCOUNT);
    if (account == NULL || account->pw_uid == 0)
        return fi_failf(fault, FI_SYSTEM_ERROR,
                        "there is no account " FI_REGISTRY_ACCOUNT
                        " to run as; run 'systemd-sysusers', or see facein-fleet(7)");
    return (setgroups(0, NULL) == 0 && setgid(account->pw_gid) == 0 &&
            setuid(account->pw_uid) == 0) ||
           fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot become " FI_REGISTRY_ACCOUNT);
}

/* LDAPNOINIT keeps libldap from reading its own settings, which could switch verification off. */
static bool isolate(struct fi_fault *fault)
{
    sigset_t none;

    return (clearenv() == 0 && setenv("LDAPNOINIT", "1", 1) == 0 && sigemptyset(&none) == 0 &&
            sigprocmask(SIG_SETMASK, &none, NULL) == 0 && signal(SIGPIPE, SIG_IGN) != SIG_ERR &&
            signal(SIGALRM, SIG_DFL) != SIG_ERR && signal(SIGCHLD, SIG_DFL) != SIG_ERR) ||
           fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot reset the environment");
}

static bool fall_back(const struct lookup *lookup, struct fi_file *lines, struct fi_fault *fault)
{
    struct fi_fault note;

    if (!cache_load(lookup, lines, &note)) {
        fi_append(fault->message, sizeof fault->message, "; the cache cannot serve: %s",
                  note.message);
        return false;
    }
    fi_failf(&note, FI_REGISTRY_DOWN, "using the cached keys of %s: %s",
             fi_shown(lookup->user).text, fault->message);
    remark(note.message);
    return true;
}

static bool look_up(struct lookup *lookup, struct fi_file *lines, struct fi_fault *fault)
{
    struct fi_fault note;

    lookup->started = wall_clock();
    const enum verdict verdict = servers_ask(lookup, lines, fault);
    if (verdict == UNREACHABLE)
        return lookup->configuration.cache_max_age > 0 && fall_back(lookup, lines, fault);
    if (verdict != REFUSED && !cache_store(lookup, fi_file_span(lines), &note))
        remark(note.message);
    return verdict == ANSWERED;
}

int main(int argc, char **argv)
{
    struct lookup lookup = {.user = argc == 2 ? argv[1] : ""};
    struct fi_file lines = {0};
    struct fi_fault fault;

    if (strcmp(lookup.user, "--help") == 0)
        return fputs(USAGE, stdout) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
    if (argc != 2 || lookup.user[0] == '-') {
        fputs(USAGE, stderr);
        return EXIT_USAGE;
    }
    openlog("facein-ldap", LOG_PID, LOG_AUTHPRIV);
    const bool ok =
        isolate(&fault) && leave_root(&fault) && fi_registry_name_valid(lookup.user, &fault) &&
        configuration_load(&lookup.configuration, &fault) && look_up(&lookup, &lines, &fault) &&
        (fi_write_all(STDOUT_FILENO, fi_file_span(&lines)) ||
         fi_fail_errno(&fault, FI_SYSTEM_ERROR, "cannot write the answer"));
    if (!ok)
        fprintf(stderr, "facein-ldap: %s\n", fault.message);
    fi_file_free(&lines);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
