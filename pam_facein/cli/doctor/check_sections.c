/* Sections of the configuration file that no service ever reads. */
#include <ctype.h>

#include "common/base/escape.h"
#include "common/base/paths.h"
#include "pam_facein/cli/doctor/checks.h"
#include "pam_facein/cli/stack/stack.h"

/* libpam turns a service's name to lower case before it looks for the file. */
static bool has_stack(struct fi_span section)
{
    char name[256];
    struct fi_path path;

    if (!fi_span_copy(section, name, sizeof name))
        return false;
    for (char *letter = name; *letter != '\0'; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return fi_service_named(name)->stacks[0] != NULL || stack_locate(&path, name);
}

static void check_section(struct findings *findings, struct fi_span section, size_t line)
{
    struct fi_nearest nearest = {.typed = section};
    char subject[FINDING_ID_SIZE] = "";

    for (const struct fi_service *service = fi_known_services; service->name != NULL; service++) {
        if (fi_span_is_caseless(section, service->name))
            return;
        fi_nearest_offer(&nearest, service->name);
    }
    if (has_stack(section))
        return;
    fi_append(subject, sizeof subject, "%.*s", (int)section.length, section.text);
    finding_remedy(findings_add(findings, (struct topic){SEVERITY_RISK, "section", subject},
                                FI_CONFIGURATION_FILE ":%zu: the section [%s] matches no service "
                                                      "or PAM file, so its settings are ignored",
                                line, fi_shown_span(section).text),
                   "name it as for 'facein enable', or after a file in " STACK_DIRECTORY "%s",
                   fi_nearest_advice(&nearest, "[", "]", "").text);
}

void check_sections(struct findings *findings, const struct machine *machine)
{
    struct fi_file file;
    struct fi_fault reported_already;
    struct fi_span section;

    (void)machine;
    if (!fi_trusted_read(&file, FI_CONFIGURATION_FILE, FI_CONFIGURATION_MAX, &reported_already))
        return;
    struct fi_lines lines = fi_lines_over(fi_file_span(&file));
    while (fi_settings_next_section(&lines, &section))
        check_section(findings, section, lines.number);
    fi_file_free(&file);
}
