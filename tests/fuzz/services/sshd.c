/* sshd's settings: a Match block or an Include never changes what was read as the general value. */
#include "pam_facein/cli/machine/sshd.c" // NOLINT(bugprone-suspicious-include)

#include "tests/fuzz/support/fuzz.h"

/* A pattern such as the fuzzer makes could walk the whole file system. */
int __wrap_glob64(const char *pattern, int flags, void *on_error, glob_t *found)
{
    (void)flags, (void)on_error, (void)found;
    REQUIRE(pattern[0] == '/' || pattern[0] == '\0');
    return GLOB_NOMATCH;
}

PARSER('s', sshd_configuration)
{
    struct sshd_settings settings = {.methods = "any"};
    struct pending_files pending = {0};
    char *const text = memcpy(fuzz_allocate(input.length + 1), input.text, input.length);

    scan_file(&settings, &pending, (struct fi_span){text, input.length}, false);
    for (size_t i = 0; i < pending.count; i++)
        free(pending.items[i].path);
    REQUIRE(!settings.password && !settings.use_pam && strcmp(settings.methods, "any") == 0);
    if (settings.password_varies || settings.methods_vary || settings.keyboard_interactive_varies)
        REQUIRE(strlen(text) < input.length || strcasestr(text, "match") != NULL);
}

PARSER('t', sshd_report_line)
{
    struct sshd_settings settings = {.methods = "any"};
    struct fi_span keyword, value;

    if (!split_setting(input, &keyword, &value))
        return;
    REQUIRE(value.text >= input.text && value.text + value.length <= input.text + input.length);
    take_setting(&settings, keyword, value);
    if (sshd_demands_facein(&settings))
        REQUIRE(fi_span_is_caseless(keyword, "AuthenticationMethods"));
}
