#include "pam_facein/cli/tokens/git_settings.h"

#include <unistd.h>

#include "common/base/escape.h"
#include "pam_facein/cli/machine/program.h"
#include "pam_facein/cli/tokens/scan.h"

#define DEADLINE_SECONDS 20
#define OUTPUT_MAX ((size_t)256 * 1024)
#define NOTHING_MATCHED 1 /* git config's exit status */
#define LISTING                                                                                    \
    "--show-origin", "--null", "--get-regexp",                                                     \
        "^(credential\\.(.*\\.)?helper|include(if\\..*)?\\.path)$"

static bool run(struct fi_launch launch, struct fi_reply *reply, struct fi_fault *fault)
{
    launch.seconds = DEADLINE_SECONDS;
    return fi_helper_run(&(struct fi_helper){.launch = launch, .limit = OUTPUT_MAX}, reply, fault);
}

bool git_run(const char *const *arguments, struct fi_reply *reply, struct fi_fault *fault)
{
    const struct fi_launch launch = {
        .exec = execvpe, .arguments = arguments, .environment = environ, .attached = true};

    return run(launch, reply, fault) || fi_fail_at(fault, "git failed");
}

static bool matched_nothing(const struct fi_reply *list)
{
    return list->ending.kind == FI_EXITED && list->ending.value == NOTHING_MATCHED &&
           list->errors.length == 0;
}

bool git_settings_in_force(struct fi_reply *list, const char *directory, struct fi_fault *fault)
{
    return git_run(
               (const char *const[]){"git", "-C", directory, "config", "--includes", LISTING, NULL},
               list, fault) ||
           matched_nothing(list) || fi_fail_at(fault, "cannot learn git's settings");
}

bool git_settings_of_file(struct fi_reply *list, const char *path, const struct account *reader,
                          struct fi_fault *fault)
{
    char home[sizeof "HOME=" + sizeof reader->home] = "";
    char no_system[] = "GIT_CONFIG_NOSYSTEM=1";
    char no_global[] = "GIT_CONFIG_GLOBAL=/dev/null";
    struct fi_path git;

    *list = (struct fi_reply){0};
    if (!program_locate(&git, "git"))
        return fi_failf(fault, FI_SYSTEM_ERROR, "cannot find git, to read %s", fi_shown(path).text);
    fi_append(home, sizeof home, "HOME=%s", reader->home);
    const struct fi_launch launch = {
        .exec = execve,
        .arguments = (const char *const[]){git.text, "config", "--no-includes", "--file", path,
                                           LISTING, NULL},
        .environment = (char *const[]){home, no_system, no_global, NULL},
        .from_root = geteuid() == 0,
        .uid = reader->uid,
        .gid = geteuid() == 0 ? reader->gid : getgid(),
    };

    /* git's own words may quote the file. */
    return run(launch, list, fault) || matched_nothing(list) ||
           fi_failf(fault, FI_FILE_UNREADABLE, "git cannot read %s", fi_shown(path).text);
}

bool git_settings_next(struct fi_span *list, struct git_setting *setting)
{
    if (!fi_span_split(list, '\0', &setting->file) || !fi_span_split(list, '\0', &setting->value))
        return false;
    fi_span_skip_caseless(&setting->file, "file:");
    fi_span_split(&setting->value, '\n', &setting->key);
    return true;
}

/* The URL of credential.URL.helper, which is empty for credential.helper. */
static bool helper_scope(const struct git_setting *setting, struct fi_span *scope)
{
    *scope = setting->key;
    if (!fi_span_skip_caseless(scope, "credential") || !span_ends_caseless(*scope, ".helper"))
        return false;
    scope->length -= sizeof ".helper" - 1;
    fi_span_skip_caseless(scope, ".");
    scope->length -= span_ends_caseless(*scope, "/");
    return true;
}

static bool runs_helper(struct fi_span value, const char *name)
{
    char program[32] = "";
    struct fi_span word;

    fi_append(program, sizeof program, "credential-%s", name);
    return span_holds(value, program) ||
           (fi_span_word(&value, &word) && fi_span_is_exactly(word, name));
}

bool git_setting_stores(const struct git_setting *setting)
{
    struct fi_span scope;

    return helper_scope(setting, &scope) && runs_helper(setting->value, "store");
}

static struct fi_span host_of(struct fi_span url)
{
    span_skip_past(&url, "://");
    url = span_after_last(span_take_until(&url, "/"), '@');
    if (span_ends_caseless(url, ":443") || span_ends_caseless(url, ":80"))
        url.length -= span_after_last(url, ':').length + 1;
    return url;
}

/* A scope with a path, a user or a wildcard covers some of an origin's requests, or none. */
static bool may_cover(struct fi_span scope, const char *origin)
{
    struct fi_span host = host_of(scope);
    const bool wild = span_holds(host, "*");
    char text[FI_PATH_SIZE];

    if (!fi_span_copy(span_after_last(host, '*'), text, sizeof text))
        return true;
    host = host_of(fi_span_of(origin));
    return wild ? span_ends_caseless(host, text) : fi_span_is_caseless(host, text);
}

struct git_verdict git_verdict_for(struct fi_span list, const char *origin)
{
    struct git_verdict verdict = {0};
    struct git_setting setting;
    struct fi_span scope;

    while (git_settings_next(&list, &setting)) {
        if (!helper_scope(&setting, &scope))
            continue;
        const bool covers = scope.length == 0 || fi_span_is_caseless(scope, origin);

        if (git_setting_stores(&setting)) {
            if (covers || may_cover(scope, origin))
                fi_escape(verdict.store.text, sizeof verdict.store.text, setting.file, "");
        } else if (covers && setting.value.length == 0) {
            verdict = (struct git_verdict){0};
        } else if (covers && runs_helper(setting.value, GIT_HELPER_NAME)) {
            verdict.ours = true;
        } else if (covers && scope.length > 0) {
            verdict.has_own_helper = true;
        }
    }
    return verdict;
}
