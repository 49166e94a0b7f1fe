/* Each setting, which source wins, and what a mistake says. */
#include "common/settings/settings.h"
#include "tests/unit/support/files.h"

#define LOAD(service, ...)                                                                         \
    load(service, (const char *[]){__VA_ARGS__}, FI_COUNT(((const char *[]){__VA_ARGS__})))

static struct fi_settings settings;
static struct fi_damage damage;

static bool load(const char *service, const char *const *arguments, size_t count)
{
    damage = damage_recorder();
    return fi_settings_load(&settings, service, arguments, count, &damage, &fault);
}

ROOT_TEST(the_defaults_are_strict)
{
    files_reset();
    SUCCEEDS(load("sudo", NULL, 0));
    ck_assert(settings.verification_required && !settings.ignore_unenrolled);
    ck_assert(settings.timeout == 30 && settings.wait == 0 && settings.pin == FI_PIN_BY_SERVICE);
    ck_assert(!settings.quiet && !settings.debug && !settings.start_on_empty);
    ck_assert_int_eq(settings.routes.order[0], FI_ROUTE_NONE);
    ck_assert_str_eq(settings.registry, "/etc/facein/users");
    ck_assert(settings.registry_command[0] == '\0' && settings.registry_timeout == 10);
}

ROOT_TEST(each_setting_is_read)
{
    static const enum fi_route order[] = {FI_ROUTE_PASTE, FI_ROUTE_SSH_AGENT, FI_ROUTE_SSH,
                                          FI_ROUTE_AGENT, FI_ROUTE_LOCAL,     FI_ROUTE_NONE};

    files_reset();
    SUCCEEDS(LOAD("su", "verify=touch", "routes=paste,ssh-agent,paste,ssh,agent,local,ssh",
                  "timeout=600", "wait=7", "pin=never", "start=empty", "unenrolled=ignore",
                  "registry=/a", "host_keys=/b*", "quiet", "debug=yes", "\r"));
    ck_assert(!settings.verification_required && settings.ignore_unenrolled);
    ck_assert(settings.timeout == 600 && settings.wait == 7 && settings.pin == FI_PIN_NEVER);
    ck_assert(settings.quiet && settings.debug && settings.start_on_empty);
    ck_assert_mem_eq(settings.routes.order, order, sizeof order);
    ck_assert(strcmp(settings.registry, "/a") == 0 && strcmp(settings.host_keys, "/b*") == 0);
}

ROOT_TEST_ROWS(the_more_specific_source_wins_however_the_file_is_saved, SAVINGS)
{
    files_reset();
    put(FI_CONFIGURATION_FILE,
        saved_as("Timeout = 1 # all\nquiet\n[sudo-i]\ntimeout=3\n[ SUDO ]\ntimeout=2\nQUIET=No\n",
                 row));
    SUCCEEDS(load("login", NULL, 0) && settings.timeout == 1 && settings.quiet);
    SUCCEEDS(load("sudo", NULL, 0) && settings.timeout == 2);
    SUCCEEDS(load("sudo-i", NULL, 0) && settings.timeout == 3 && !settings.quiet);
    SUCCEEDS(LOAD("sudo-i", "timeout=4") && settings.timeout == 4 && damage.count == 0);
}

ROOT_TEST(mistakes_name_the_file_the_line_and_the_nearest_word)
{
    static const char *const mistakes[][2] = {
        {"verfy=touch", "mean \"verify\""},
        {"verify=tuch", "mean \"touch\""},
        {"verify", "unknown value"},
        {"routes=local,agnet", "mean \"agent\""},
        {"routes=", "unknown route"},
        {"timeout=0", "1 to 600"},
        {"wait=601", "0 to 600"},
        {"wait=5s", "whole number"},
        {"registry=keys", "absolute"},
        {"quiet=yse", "mean \"yes\""},
        {"conf=/a", "PAM line"},
        {"[sudo", "heading"},
        {"[su,sudo]", "heading"},
        {"[su sudo]", "heading"},
        {"[su] quiet", "heading"},
        {"\033[2J", "\\x1b"},
    };

    files_reset();
    for (size_t i = 0; i < FI_COUNT(mistakes); i++) {
        char text[80] = "# first\r\n\r\n";
        fi_append(text, sizeof text, "%s", mistakes[i][0]);
        put(FI_CONFIGURATION_FILE, text);
        FAILS(load("sudo", NULL, 0), FI_BAD_SETTING);
        CONTAINS(fault.message, FI_CONFIGURATION_FILE ":3: ");
        CONTAINS(fault.message, mistakes[i][1]);
    }
    put_span(FI_CONFIGURATION_FILE, SPAN("q\0u\0"));
    FAILS(load("sudo", NULL, 0), FI_BAD_SETTING);
    CONTAINS(fault.message, "UTF-8");
    FAILS(LOAD("sudo", "quiet", "debgu"), FI_BAD_SETTING);
    CONTAINS(fault.message, "argument 2");
}

ROOT_TEST(a_section_can_switch_the_registry_command_off)
{
    files_reset();
    put(FI_CONFIGURATION_FILE,
        "registry_command=/a/b\nregistry_timeout=4\n[login]\nregistry_command=None\n");
    SUCCEEDS(load("sudo", NULL, 0) && settings.registry_timeout == 4);
    ck_assert_str_eq(settings.registry_command, "/a/b");
    SUCCEEDS(load("login", NULL, 0));
    ck_assert_str_eq(settings.registry_command, "");
    FAILS(LOAD("sudo", "registry_command=b"), FI_BAD_SETTING);
    FAILS(LOAD("sudo", "registry_command="), FI_BAD_SETTING);
    FAILS(LOAD("sudo", "registry_timeout=0"), FI_BAD_SETTING);
}

ROOT_TEST(each_pam_u2f_option_is_answered_with_its_equivalent)
{
    static const char *const options[][2] = {
        {"alwaysok", "no equivalent"},
        {"appid=pam://a", "facein import --origin"},
        {"authfile=/etc/u2f", "registry=DIR"},
        {"authpending_file=/a", "no equivalent"},
        {"cue", "always"},
        {"cue_prompt=Touch it", "no equivalent"},
        {"debug_file=stderr", "syslog"},
        {"expand", "registry=DIR"},
        {"interactive", "wait=SECONDS"},
        {"manual", "routes=paste"},
        {"max_devices=3", "no equivalent"},
        {"nodetect", "no equivalent"},
        {"NoUserOK", "unenrolled=ignore"},
        {"openasuser", "no equivalent"},
        {"origin=pam://a", "facein import --origin"},
        {"pinverification=1", "verify=required"},
        {"prompt=Insert it", "no equivalent"},
        {"sshformat", "facein import"},
        {"userpresence=0", "always"},
        {"userverification=1", "verify=required"},
    };

    files_reset();
    for (size_t i = 0; i < FI_COUNT(options); i++) {
        FAILS(LOAD("sudo", options[i][0]), FI_BAD_SETTING);
        CONTAINS(fault.message, "is an option of pam_u2f");
        CONTAINS(fault.message, options[i][1]);
        CONTAINS(fault.message, "facein-u2f(7)");
    }
}

ROOT_TEST(a_mistake_for_another_service_is_only_reported)
{
    files_reset();
    put(FI_CONFIGURATION_FILE, "[login]\nverify=touch\nwiat=1\n");
    SUCCEEDS(load("sudo", NULL, 0) && settings.verification_required && damage.count == 1);
    CONTAINS(damage_reports, FI_CONFIGURATION_FILE ":3: ");
    FAILS(load("login", NULL, 0), FI_BAD_SETTING);
}

ROOT_TEST_ROWS(a_named_file_must_exist_fit_and_be_roots_alone, SPOILINGS)
{
    static const char *const argument = "conf=" SCRATCH "/conf";

    files_reset();
    FAILS(load("sudo", &argument, 1), FI_BAD_SETTING);
    put(SCRATCH "/conf", "wait=9\n#");
    ck_assert_int_eq(truncate(SCRATCH "/conf", FI_CONFIGURATION_MAX + 1), 0);
    FAILS(load("sudo", &argument, 1), FI_BAD_SETTING);
    ck_assert_int_eq(truncate(SCRATCH "/conf", FI_CONFIGURATION_MAX), 0);
    SUCCEEDS(load("sudo", &argument, 1) && settings.wait == 9);
    spoil(SCRATCH "/conf", row);
    FAILS(load("sudo", &argument, 1), FI_BAD_SETTING);
}
