#include "pam_facein/cli/machine/sudo_programs.h"

#include <string.h>
#include <unistd.h>

#include "pam_facein/cli/machine/program.h"
#include "pam_facein/cli/stack/stack.h"

#define SUDOERS "/etc/sudoers"
#define SUDOERS_RS "/etc/sudoers-rs"
#define NSSWITCH "/etc/nsswitch.conf"

/* "sudo" may be a link to one of those before it, as on Ubuntu, and "visudo" to another's. */
static const struct sudo_program candidates[SUDO_PROGRAMS_MAX] = {
    {"/usr/lib/cargo/bin/sudo", "/usr/lib/cargo/bin/visudo"},
    {"sudo-rs", "visudo-rs"},
    {"sudo.ws", "visudo.ws"},
    {"sudo", "visudo"},
    {"/usr/local/bin/sudo", "/usr/local/sbin/visudo"},
};

/* A copy that is not setuid serves nobody, unless it is a wrapper that people type. */
static bool is_usable(const struct sudo_program *program, struct stat *status)
{
    struct fi_path path;

    return program_locate(&path, program->name) && stat(path.text, status) == 0 &&
           ((status->st_mode & S_ISUID) != 0 || strcmp(program->name, "sudo") == 0);
}

size_t sudo_programs_find(struct sudo_program found[static SUDO_PROGRAMS_MAX])
{
    struct stat seen[SUDO_PROGRAMS_MAX];
    struct fi_path path;
    size_t count = 0;

    for (size_t i = 0; i < FI_COUNT(candidates); i++) {
        bool is_new = is_usable(&candidates[i], &seen[count]);

        for (size_t j = 0; is_new && j < count; j++)
            is_new = seen[j].st_dev != seen[count].st_dev || seen[j].st_ino != seen[count].st_ino;
        if (!is_new)
            continue;
        found[count] = candidates[i];
        if (!program_locate(&path, found[count].visudo))
            found[count].visudo = "visudo";
        count++;
    }
    return count;
}

bool sudo_program_accepts(const struct sudo_program *program, const char *path,
                          struct fi_fault *fault)
{
    struct fi_file output = {0};
    const bool ok = program_run((const char *const[]){program->visudo, "-c", "-f", path, NULL},
                                &output, fault) &&
                    (strstr(fi_file_span(&output).text, ": parsed OK") != NULL ||
                     fi_failf(fault, FI_SYSTEM_ERROR, "'%s -c' gave no verdict", program->visudo));

    fi_file_free(&output);
    return ok;
}

static bool find_line(struct fi_span text, const char *start, struct fi_span *rest)
{
    struct fi_lines lines = fi_lines_over(text);

    while (fi_lines_next(&lines, rest)) {
        if (fi_span_skip_caseless(rest, start))
            return true;
    }
    return false;
}

static bool note_directory(struct sudo_sources *sources, struct fi_fault *fault)
{
    struct fi_file file = {0};
    struct fi_span line;
    struct fi_span names;
    struct fi_span name;

    if (access(NSSWITCH, F_OK) == 0 && !stack_read_file(&file, NSSWITCH, fault))
        return false;
    if (find_line(fi_file_span(&file), "sudoers:", &line)) {
        fi_span_split(&line, '#', &names);
        while (fi_span_word(&names, &name))
            sources->has_directory = sources->has_directory || !fi_span_is_caseless(name, "files");
    }
    fi_file_free(&file);
    return true;
}

/* Of a list such as "/etc/sudoers:/usr/etc/sudoers", sudo reads the first that exists. */
static struct fi_path first_present(struct fi_span paths)
{
    struct fi_path path;
    struct fi_span one;
    bool more;

    do {
        more = fi_span_split(&paths, ':', &one);
        path = (struct fi_path){""};
        fi_append(path.text, sizeof path.text, "%.*s", (int)one.length, one.text);
    } while (more && access(path.text, F_OK) != 0);
    return path;
}

static bool read_version(struct sudo_sources *sources, const char *name, struct fi_span version,
                         struct fi_fault *fault)
{
    struct fi_span rest;

    sources->is_sudo_rs = find_line(version, "sudo-rs ", &rest);
    if (sources->is_sudo_rs) {
        sources->sudoers = first_present(fi_span_of(SUDOERS_RS ":" SUDOERS));
        return true;
    }
    if (!find_line(version, "Sudoers path: ", &rest))
        return fi_failf(fault, FI_SYSTEM_ERROR,
                        "'%s -V' shows neither sudo-rs nor sudo with a sudoers file", name);
    sources->sudoers = first_present(rest);
    sources->resolves_host = find_line(version, "Require fully-qualified hostnames", &rest);
    return note_directory(sources, fault);
}

bool sudo_program_sources(struct sudo_sources *sources, const struct sudo_program *program,
                          struct fi_fault *fault)
{
    struct fi_file output = {0};

    *sources = (struct sudo_sources){0};
    const bool ok = program_run((const char *const[]){program->name, "-V", NULL}, &output, fault) &&
                    read_version(sources, program->name, fi_file_span(&output), fault);
    fi_file_free(&output);
    return ok;
}
