/* Where settings come from, and which source wins. */
#include "common/settings/settings.h"

#include <string.h>

#include "common/base/escape.h"
#include "common/base/paths.h"
#include "common/settings/service.h"

struct pass {
    struct fi_span text;
    const char *file;
    const char *section;      /* the one to apply; "" for the global part */
    struct fi_damage *damage; /* if set, the other sections are checked too */
};

struct fi_span fi_setting_without_comment(struct fi_span line)
{
    struct fi_span rest = line;
    struct fi_span word;

    while (fi_span_word(&rest, &word)) {
        if (word.text[0] == '#')
            return fi_span_trim((struct fi_span){line.text, (size_t)(word.text - line.text)});
    }
    return line;
}

static bool read_heading(struct fi_span rest, struct fi_span *section, struct fi_fault *fault)
{
    const bool closed = fi_span_split(&rest, ']', section);
    struct fi_span inside = *section;
    struct fi_span second;

    if (closed && rest.length == 0 && fi_span_word(&inside, section) &&
        !fi_span_word(&inside, &second) && memchr(section->text, ',', section->length) == NULL)
        return true;
    return fi_failf(fault, FI_BAD_SETTING,
                    "a heading is one service's name in brackets, alone on its line, like [sudo]");
}

static bool apply_line(struct fi_settings *settings, struct fi_span line, struct fi_fault *fault)
{
    struct fi_span rest = line;
    struct fi_span name;

    if (memchr(line.text, '\0', line.length) != NULL)
        return fi_failf(fault, FI_BAD_SETTING, "this is not plain text; save the file as UTF-8");
    fi_span_split(&rest, '=', &name);
    if (fi_span_is_caseless(fi_span_trim(name), "conf"))
        return fi_failf(fault, FI_BAD_SETTING, "conf= belongs on the PAM line; remove it here");
    if (fi_span_is_caseless(fi_span_trim(name), "keyring"))
        return fi_failf(fault, FI_BAD_SETTING,
                        "keyring belongs on a PAM line, where 'facein keyring' writes it if that "
                        "is safe; remove it here");
    return fi_settings_apply(settings, line, fault);
}

static bool apply_section(struct fi_settings *settings, const struct pass *pass,
                          struct fi_fault *fault)
{
    struct fi_lines lines = fi_lines_over(pass->text);
    struct fi_span section = fi_span_of("");
    struct fi_span line;
    struct fi_settings unused;
    bool ok = true;

    fi_settings_default(&unused);
    while (ok && fi_lines_next(&lines, &line)) {
        struct fi_fault elsewhere;

        line = fi_setting_without_comment(line);
        if (fi_span_skip_caseless(&line, "["))
            ok = read_heading(line, &section, fault);
        else if (fi_span_is_caseless(section, pass->section))
            ok = apply_line(settings, line, fault);
        else if (pass->damage != NULL && !apply_line(&unused, line, &elsewhere))
            fi_damage_note(pass->damage, pass->file, lines.number, &elsewhere);
    }
    return ok || fi_fail_at(fault, "%s:%zu", fi_shown(pass->file).text, lines.number);
}

bool fi_settings_parse(struct fi_settings *settings, struct fi_span text, const char *file,
                       const char *service, struct fi_damage *damage, struct fi_fault *fault)
{
    /* The section [polkit] also applies to polkit-1, and [sudo] to sudo-i. */
    const struct fi_service *const known = fi_service_named(service);
    const char *const wider[] = {known->name, known->stacks[0]};
    bool ok = apply_section(settings, &(struct pass){text, file, "", NULL}, fault);

    for (size_t i = 0; ok && known->stacks[0] != NULL && i < FI_COUNT(wider); i++) {
        if (!fi_span_is_caseless(fi_span_of(service), wider[i]))
            ok = apply_section(settings, &(struct pass){text, file, wider[i], NULL}, fault);
    }
    return ok && apply_section(settings, &(struct pass){text, file, service, damage}, fault);
}

bool fi_settings_next_section(struct fi_lines *lines, struct fi_span *section)
{
    struct fi_span line;
    struct fi_fault ignored;

    while (fi_lines_next(lines, &line)) {
        line = fi_setting_without_comment(line);
        if (fi_span_skip_caseless(&line, "[") && read_heading(line, section, &ignored))
            return true;
    }
    return false;
}

static bool apply_arguments(struct fi_settings *settings, const char *service,
                            const char *const *arguments, size_t count, struct fi_fault *fault)
{
    for (size_t i = 0; i < count; i++) {
        const struct fi_span argument = fi_span_trim(fi_span_of(arguments[i]));

        /* libpam makes an argument of the CR in a file saved with CRLF. */
        if (argument.length > 0 && !fi_settings_apply(settings, argument, fault))
            return fi_fail_at(fault, "the pam_facein.so line for /etc/pam.d/%s, argument %zu",
                              fi_shown(service).text, i + 1);
    }
    return true;
}

static bool read_configuration(struct fi_file *file, const char *path, bool required,
                               struct fi_fault *fault)
{
    if (!fi_trusted_read(file, path, FI_CONFIGURATION_MAX, fault)) {
        if (fault->reason != FI_NO_MEMORY)
            fault->reason = FI_BAD_SETTING;
        return false;
    }
    return file->text != NULL || !required ||
           fi_failf(fault, FI_BAD_SETTING,
                    "%s does not exist; create it or remove conf=", fi_shown(path).text);
}

bool fi_settings_load(struct fi_settings *settings, const char *service,
                      const char *const *arguments, size_t count, struct fi_damage *damage,
                      struct fi_fault *fault)
{
    struct fi_file file = {0};

    /* The arguments go first, to learn conf=, and last, to win. */
    fi_settings_default(settings);
    if (!apply_arguments(settings, service, arguments, count, fault))
        return false;
    const bool named = settings->conf[0] != '\0';
    const char *const path = named ? settings->conf : FI_CONFIGURATION_FILE;
    const bool ok =
        read_configuration(&file, path, named, fault) &&
        fi_settings_parse(settings, fi_file_span(&file), path, service, damage, fault) &&
        apply_arguments(settings, service, arguments, count, fault);
    fi_file_free(&file);
    return ok;
}
