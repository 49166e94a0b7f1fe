/*
 * Tokens and bare SSH keys in people's homes, and settings that would write a token back. Findings
 * give a file and a line's number, never text. Root reads each home as its owner, so that a link
 * there tells nothing of another's files.
 */
#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <string.h>
#include <sys/fsuid.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/escape.h"
#include "pam_facein/cli/doctor/checks.h"
#include "pam_facein/cli/tokens/git_settings.h"
#include "pam_facein/cli/tokens/helpers.h"
#include "pam_facein/cli/tokens/home_walk.h"
#include "pam_facein/cli/tokens/scan.h"
#include "pam_facein/cli/tokens/telltale.h"
#include "pam_facein/cli/tokens/user_file.h"

#define PROJECT_DEPTH 5
#define SSH_DEPTH 2
#define DIRECTORIES_PER_HOME 5000
#define DIRECTORIES_IN_ALL 100000
#define BYTES_PER_HOME ((int64_t)16 * 1024 * 1024)
#define BYTES_PER_FILE 4096 /* what a file counts for besides its text */
#define GIT_MS_PER_HOME 20000
#define GIT_MS_PER_RUN 100 /* what a run counts for besides its time */
#define INCLUDE_DEPTH 10   /* git's own limit */
#define GROUPS_MAX 256
#define IMPORT NULL
#define RECIPE "follow the recipe for it in facein-secret-import(1)"
#define BY_HAND                                                                                    \
    "seal it with 'facein secret set', remove it there, and start its program with 'facein run'"

struct search {
    struct findings *findings;
    const struct account *account;
    size_t directories_left;
    size_t include_depth;
    /* Links and includes cost their owner nothing, so the work for each account is rationed. */
    int64_t bytes_left;
    int64_t git_ms_left;
};

/* The text ends in a NUL. */
typedef void file_check(struct search *search, const char *path, struct fi_span text);

static file_check check_git_settings, check_docker_settings;

static const struct place {
    const char *name;
    const char *remedy;
    bool (*test)(struct fi_span line);
    file_check *also;
} places[] = {
    {".aws/credentials", IMPORT, telltale_named, NULL},
    {".aws/config", IMPORT, telltale_named, NULL},
    {".git-credentials", IMPORT, telltale_git_store, NULL},
    {".config/git/credentials", IMPORT, telltale_git_store, NULL},
    {".docker/config.json", IMPORT, telltale_named, check_docker_settings},
    {".gitconfig", BY_HAND, telltale_named, check_git_settings},
    {".config/git/config", BY_HAND, telltale_named, check_git_settings},
    {".netrc", RECIPE, telltale_netrc, NULL},
    {".npmrc", RECIPE, telltale_named, NULL},
    {".yarnrc.yml", BY_HAND, telltale_named, NULL},
    {".pypirc", BY_HAND, telltale_named, NULL},
    {".cargo/credentials", BY_HAND, telltale_named, NULL},
    {".cargo/credentials.toml", BY_HAND, telltale_named, NULL},
    {".gem/credentials", BY_HAND, telltale_named, NULL},
    {".config/gh/hosts.yml", BY_HAND, telltale_named, NULL},
    {".config/glab-cli/config.yml", BY_HAND, telltale_named, NULL},
    {".config/containers/auth.json", BY_HAND, telltale_named, NULL},
    {".config/gcloud/application_default_credentials.json", BY_HAND, telltale_named, NULL},
    {".kube/config", BY_HAND, telltale_named, NULL},
    {".terraform.d/credentials.tfrc.json", BY_HAND, telltale_named, NULL},
    {".vault-token", BY_HAND, telltale_any, NULL},
    {".cache/huggingface/token", BY_HAND, telltale_any, NULL},
    {".my.cnf", BY_HAND, telltale_named, NULL},
    {".s3cfg", BY_HAND, telltale_named, NULL},
    {".profile", BY_HAND, telltale_named, NULL},
    {".bash_profile", BY_HAND, telltale_named, NULL},
    {".bashrc", BY_HAND, telltale_named, NULL},
    {".zshenv", BY_HAND, telltale_named, NULL},
    {".zprofile", BY_HAND, telltale_named, NULL},
    {".zshrc", BY_HAND, telltale_named, NULL},
};

static const struct place env_file = {NULL, IMPORT, telltale_named, NULL};
static const struct place included = {NULL, BY_HAND, telltale_named, check_git_settings};
static const struct place repository = {"config",
                                        "take it out of the URL or header, put it in "
                                        "~/.git-credentials, and import that",
                                        telltale_named, check_git_settings};

static void check_file(struct search *search, const char *path, const struct place *place);

static void report_unchecked(struct search *search, const char *path, const struct fi_fault *fault)
{
    finding_remedy(findings_add(search->findings, (struct topic){SEVERITY_RISK, "unchecked", path},
                                "%s", fault->message),
                   "look there for tokens yourself, or let its owner read it");
}

static void report_store(struct search *search, const char *path)
{
    finding_remedy(findings_add(search->findings,
                                (struct topic){SEVERITY_RISK, "token-setting", path},
                                "%s sets git's helper \"store\", which saves tokens in clear",
                                fi_shown(path).text),
                   "import git's store with 'facein secret import', and remove that setting");
}

/* Whatever its condition, which some repository may meet. */
static void check_included(struct search *search, const char *includer, struct fi_span name)
{
    struct fi_span base = fi_span_of(includer);
    char path[PATH_MAX] = "";
    struct fi_fault fault;

    base.length -= span_after_last(base, '/').length;
    if (span_begins_caseless(name, "~/") && fi_span_skip_caseless(&name, "~"))
        base = fi_span_of(search->account->home);
    else if (span_begins_with_any(name, "/"))
        base.length = 0;
    if (search->include_depth == INCLUDE_DEPTH || span_begins_with_any(name, "~%") ||
        !fi_append(path, sizeof path, "%.*s%.*s", SPAN_ARGUMENTS(base), SPAN_ARGUMENTS(name))) {
        fi_failf(&fault, FI_FILE_UNREADABLE, "cannot follow every include of %s",
                 fi_shown(includer).text);
        report_unchecked(search, includer, &fault);
        return;
    }
    search->include_depth++;
    check_file(search, path, &included);
    search->include_depth--;
}

static void check_git_settings(struct search *search, const char *path, struct fi_span text)
{
    struct git_setting setting;
    struct fi_reply reply;
    struct fi_fault fault;

    /* A run of git for each of 10,000 accounts would take most of a minute. */
    if (strcasestr(text.text, "[include") == NULL &&
        (strcasestr(text.text, "[credential") == NULL || !span_holds(text, "store")))
        return;
    if (search->git_ms_left <= 0) {
        fi_failf(&fault, FI_FILE_UNREADABLE, "%s has too many files of git's settings to read",
                 fi_shown(search->account->name).text);
        report_unchecked(search, search->account->home, &fault);
        return;
    }
    const int64_t start = fi_deadline_in(0);
    const bool listed = git_settings_of_file(&reply, path, search->account, &fault);
    struct fi_span list = fi_file_span(&reply.output);

    search->git_ms_left -= GIT_MS_PER_RUN + fi_deadline_in(0) - start;
    if (!listed)
        report_unchecked(search, path, &fault);
    while (listed && git_settings_next(&list, &setting)) {
        if (git_setting_stores(&setting))
            report_store(search, path);
        else if (span_begins_caseless(setting.key, "include"))
            check_included(search, path, setting.value);
    }
    fi_reply_free(&reply);
}

static void check_docker_settings(struct search *search, const char *path, struct fi_span text)
{
    if (docker_saves_in_clear(text))
        finding_remedy(
            findings_add(search->findings, (struct topic){SEVERITY_RISK, "token-setting", path},
                         "%s names no store, so 'docker login' can save its token there in clear",
                         fi_shown(path).text),
            "import its logins, or set \"credsStore\": \"" DOCKER_HELPER_NAME "\" in it");
}

static void report_token(struct search *search, const char *path, size_t line, const char *remedy)
{
    struct finding *const finding =
        findings_add(search->findings, (struct topic){SEVERITY_RISK, "token", path},
                     "%s seems to hold a token, first on line %zu; any process of %s's can read it",
                     fi_shown(path).text, line, fi_shown(search->account->name).text);

    /* The owner chose the path, and root may paste the command. */
    if (remedy != IMPORT)
        finding_remedy(finding, "%s", remedy);
    else if (span_is_made_of(fi_span_of(path), LETTERS DIGITS "/._-+@") &&
             strcmp(fi_shown(path).text, path) == 0)
        finding_remedy(finding, "as %s, run: facein secret import %s",
                       fi_shown(search->account->name).text, path);
    else
        finding_remedy(finding, "as %s, give it to 'facein secret import'",
                       fi_shown(search->account->name).text);
}

static void check_key(struct search *search, const char *path, struct fi_span text)
{
    if (telltale_bare_key(text))
        finding_remedy(
            findings_add(search->findings, (struct topic){SEVERITY_RISK, "ssh-key", path},
                         "%s is a private key with no passphrase; a copy of it works "
                         "anywhere",
                         fi_shown(path).text),
            "give it one with 'ssh-keygen -p -f FILE', or use 'facein ssh' and remove it");
}

static void check_file(struct search *search, const char *path, const struct place *place)
{
    struct fi_fault fault;
    struct fi_file file;

    if (search->bytes_left <= 0)
        return;
    const bool readable = user_file_read(&file, path, &fault);

    search->bytes_left -= BYTES_PER_FILE + (int64_t)(readable ? file.length : TOKEN_FILE_MAX);
    if (!readable)
        report_unchecked(search, path, &fault);
    if (file.text == NULL)
        return;
    const size_t line = place->test != NULL ? telltale_first(fi_file_span(&file), place->test) : 0;

    if (line > 0)
        report_token(search, path, line, place->remedy);
    if (place->also != NULL)
        place->also(search, path, fi_file_span(&file));
    user_file_free(&file);
}

static bool is_example(struct fi_span name)
{
    return span_holds(name, "example") || span_holds(name, "sample") ||
           span_holds(name, "template") || span_ends_caseless(name, ".dist");
}

static void visit_project(void *search, const char *path)
{
    const struct fi_span name = span_after_last(fi_span_of(path), '/');

    if (fi_span_is_exactly(name, ".git"))
        check_file(search, fi_path_in(path, repository.name).text, &repository);
    else if ((fi_span_is_exactly(name, ".env") || span_begins_caseless(name, ".env.")) &&
             !is_example(name))
        check_file(search, path, &env_file);
}

static void visit_ssh(void *search, const char *path)
{
    const struct fi_span name = span_after_last(fi_span_of(path), '/');

    /* These are no keys, and can be large. */
    if (!span_begins_caseless(name, "known_hosts") &&
        !span_begins_caseless(name, "authorized_keys"))
        check_file(search, path, &(struct place){.also = check_key});
}

static void turn_to(struct search *search, const struct account *account)
{
    search->account = account;
    search->bytes_left = BYTES_PER_HOME;
    search->git_ms_left = GIT_MS_PER_HOME;
}

static void check_home(struct search *search)
{
    const char *const home = search->account->home;
    const size_t allowed = search->directories_left < DIRECTORIES_PER_HOME
                               ? search->directories_left
                               : DIRECTORIES_PER_HOME;
    struct home_walk walk = {.context = search, .directories_left = allowed};
    struct stat status;
    struct fi_fault fault;

    if (stat(fi_path_in(home, ".").text, &status) != 0) {
        if (errno != ENOENT && errno != ENOTDIR) {
            fi_fail_errno(&fault, FI_FILE_UNREADABLE, "cannot look into a home for tokens");
            report_unchecked(search, home, &fault);
        }
        return;
    }
    for (size_t i = 0; i < FI_COUNT(places); i++)
        check_file(search, fi_path_in(home, places[i].name).text, &places[i]);
    home_walk(&walk, fi_path_in(home, ".ssh").text, SSH_DEPTH, visit_ssh);
    home_walk(&walk, home, PROJECT_DEPTH, visit_project);
    search->directories_left -= allowed - walk.directories_left;
    if (walk.cut_short || search->bytes_left <= 0)
        finding_remedy(findings_add(search->findings,
                                    (struct topic){SEVERITY_NOTE, "unchecked", "large-homes"},
                                    "the search for tokens stopped early in %s",
                                    search->directories_left > 0 ? fi_shown(home).text
                                                                 : "the remaining homes"),
                       "look for the rest with: find ~ -name '.env*'");
}

static bool read_as(uid_t uid, gid_t gid, size_t group_count, const gid_t *groups)
{
    setfsuid(uid);
    setfsgid(gid);
    return setgroups(group_count, groups) == 0 && (uid_t)setfsuid((uid_t)-1) == uid;
}

static void check_as_owner(struct search *search)
{
    const struct account *const owner = search->account;
    gid_t groups[GROUPS_MAX];
    const int count = getgroups(GROUPS_MAX, groups);
    struct fi_fault fault;

    if (count >= 0 && read_as(owner->uid, owner->gid, 1, &owner->gid)) {
        check_home(search);
    } else {
        fi_fail_errno(&fault, FI_SYSTEM_ERROR, "cannot read homes as their owners");
        report_unchecked(search, "homes", &fault);
    }
    read_as(0, getegid(), count > 0 ? (size_t)count : 0, groups);
}

void check_tokens(struct findings *findings, const struct machine *machine)
{
    struct search search = {findings, .directories_left = DIRECTORIES_IN_ALL};
    const struct passwd *const entry = getpwuid(geteuid());
    const struct account self =
        entry != NULL ? account_of(entry) : (struct account){.uid = geteuid()};

    turn_to(&search, &self);
    check_file(&search, "/etc/gitconfig", &(struct place){.also = check_git_settings});
    if (entry != NULL)
        check_home(&search);
    for (size_t i = 0; geteuid() == 0 && i < machine->people.count; i++) {
        turn_to(&search, &machine->people.items[i].account);
        if (search.account->uid != 0)
            check_as_owner(&search);
    }
}
