#include "pam_facein/cli/tokens/git_connect.h"

#include <sodium.h>
#include <string.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "pam_facein/cli/tokens/git_login.h"
#include "pam_facein/cli/tokens/git_settings.h"
#include "pam_facein/cli/tokens/scan.h"
#include "pam_facein/cli/tokens/telltale.h"
#include "pam_facein/cli/tokens/user_file.h"
#include "pam_facein/cli/ui/ask.h"

static struct fi_path xdg_file(const struct plan *plan, const char *name)
{
    const char *const chosen = environment_value("XDG_CONFIG_HOME");

    return fi_path_in(chosen != NULL ? chosen : fi_path_in(plan->home, ".config").text, name);
}

/* The file that "git config --global" writes, which is also the last that git reads. */
static struct fi_path global_settings(const struct plan *plan)
{
    const char *const chosen = environment_value("GIT_CONFIG_GLOBAL");
    const struct fi_path usual = fi_path_in(plan->home, ".gitconfig");
    struct fi_path other = xdg_file(plan, "git/config");

    if (chosen == NULL)
        return access(usual.text, F_OK) != 0 && access(other.text, F_OK) == 0 ? other : usual;
    other.text[0] = '\0';
    fi_append(other.text, sizeof other.text, "%s", chosen);
    return other;
}

/* Adds a line for each origin of the plan's logins. */
static void list_origins(const struct plan *plan, struct buffer *origins)
{
    struct git_login login;

    buffer_print(origins, "\n");
    for (size_t i = 0; i < plan->count; i++) {
        const struct secret *const entry = plan->entries[i];

        for (size_t n = 0; entry != plan->unused && git_login_read(&login, entry, n); n++) {
            char line[sizeof login.origin + 2] = "";

            fi_append(line, sizeof line, "\n%s\n", login.origin);
            if (!span_holds(fi_file_span(&origins->content), line))
                buffer_print(origins, "%s", line + 1);
        }
    }
    sodium_memzero(&login, sizeof login);
}

/* Calls visit with each origin, and with what git now does for it outside any repository. */
static bool each_origin(const struct plan *plan,
                        void (*visit)(struct buffer *out, const char *origin,
                                      const struct git_verdict *verdict),
                        struct buffer *out, struct fi_fault *fault)
{
    struct buffer origins = {0};
    struct fi_reply settings;
    struct fi_span line;

    list_origins(plan, &origins);
    const bool ok = git_settings_in_force(&settings, "/", fault);
    struct fi_lines lines = fi_lines_over(fi_file_span(&origins.content));

    while (ok && fi_lines_next(&lines, &line)) {
        char origin[FI_PATH_SIZE] = "";

        fi_append(origin, sizeof origin, "%.*s", SPAN_ARGUMENTS(line));
        const struct git_verdict verdict = git_verdict_for(fi_file_span(&settings.output), origin);
        visit(out, origin, &verdict);
    }
    fi_reply_free(&settings);
    fi_file_free(&origins.content);
    return ok && (!(origins.failed || out->failed) || fi_fail(fault, FI_NO_MEMORY));
}

static bool needs_section(const struct git_verdict *verdict)
{
    return verdict->store.text[0] != '\0' || !(verdict->ours || verdict->has_own_helper);
}

static void describe(struct buffer *notes, const char *origin, const struct git_verdict *verdict)
{
    if (needs_section(verdict))
        buffer_print(notes, "Your global git settings gain a section for %s.\n", origin);
    else if (!verdict->ours)
        buffer_print(notes, "For %s git goes on asking the helper that you have set for it.\n",
                     origin);
}

/* The empty helper drops those named before, each of which would be given the token to save. */
static void add_section(struct buffer *text, const char *origin, const struct git_verdict *verdict)
{
    if (needs_section(verdict))
        buffer_print(text, "[credential \"%s\"]\n\thelper =\n\thelper = " GIT_HELPER_NAME "\n",
                     origin);
}

static void name_if_unconnected(struct buffer *text, const char *origin,
                                const struct git_verdict *verdict)
{
    if (needs_section(verdict))
        buffer_print(text, " %s", origin);
}

static bool holds_token(const char *path, bool (*test)(struct fi_span line))
{
    struct fi_fault ignored;
    struct fi_file file;
    const bool holds =
        !user_file_read(&file, path, &ignored) || telltale_first(fi_file_span(&file), test) > 0;

    user_file_free(&file);
    return holds;
}

bool git_examine(struct plan *plan, struct fi_fault *fault)
{
    if (holds_token(fi_path_in(plan->home, ".netrc").text, telltale_netrc))
        buffer_print(&plan->notes, "A login in ~/.netrc wins over any helper of git's.\n");
    return each_origin(plan, describe, &plan->notes, fault);
}

static bool append_sections(const char *path, struct fi_span sections, struct fi_fault *fault)
{
    struct buffer text = {0};
    struct fi_file old;
    bool ok = user_file_read(&old, path, fault);

    buffer_add(&text, fi_file_span(&old));
    if (old.length > 0 && old.text[old.length - 1] != '\n')
        buffer_print(&text, "\n");
    buffer_add(&text, sections);
    ok = ok && (!text.failed || fi_fail(fault, FI_NO_MEMORY)) &&
         user_file_replace(path, fi_file_span(&old), fi_file_span(&text.content), fault);
    if (!ok)
        fi_append(fault->message, sizeof fault->message,
                  "; mend that, or add the section that facein-secret-import(1) shows");
    fi_file_free(&text.content);
    fi_file_free(&old);
    return ok;
}

/* git config would add to a section that exists, where a later helper could undo the empty one. */
bool git_connect(struct plan *plan, struct fi_fault *fault)
{
    const struct fi_path path = global_settings(plan);
    struct buffer sections = {0}, missed = {0};
    const bool ok =
        each_origin(plan, add_section, &sections, fault) &&
        (sections.content.length == 0 ||
         append_sections(path.text, fi_file_span(&sections.content), fault)) &&
        each_origin(plan, name_if_unconnected, &missed, fault) &&
        (missed.content.length == 0 ||
         fi_failf(fault, FI_BAD_SETTING,
                  "a setting overrides the section in %s for%s; 'git config --show-origin "
                  "--get-regexp helper' shows which",
                  fi_shown(path.text).text, fi_shown(missed.content.text).text));

    fi_file_free(&sections.content);
    fi_file_free(&missed.content);
    return ok;
}

static bool store_is_needed(const struct plan *plan)
{
    const struct fi_path files[] = {fi_path_in(plan->home, ".git-credentials"),
                                    xdg_file(plan, "git/credentials")};

    for (size_t i = 0; i < FI_COUNT(files); i++) {
        if (strcmp(files[i].text, plan->path) != 0 &&
            holds_token(files[i].text, telltale_git_store))
            return true;
    }
    return false;
}

static bool on_plain_store(const char *action, struct fi_fault *fault)
{
    struct fi_reply reply;
    const bool ok = git_run((const char *const[]){"git", "config", "--global", action,
                                                  "credential.helper", "^store$", NULL},
                            &reply, fault);

    fi_reply_free(&reply);
    return ok;
}

/* git would fail to lock settings that are read-only, even with nothing to remove. */
bool git_tidy(struct plan *plan, struct fi_fault *fault)
{
    if (store_is_needed(plan) || !on_plain_store("--get-all", fault))
        return true;
    if (!plan->dry_run && !on_plain_store("--unset-all", fault))
        return fi_fail_at(fault, "remove \"helper = store\" from git's global settings yourself");
    buffer_print(&plan->notes,
                 "%s \"helper = store\" from your global git settings: it would save the next "
                 "token in clear.\n",
                 plan->dry_run ? "Would remove" : "Removed");
    return true;
}
