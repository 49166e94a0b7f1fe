/* The files that hold tokens, what the credential helpers are asked, and what the doctor reads. */
#include "pam_facein/cli/tokens/asker.h"
#include "pam_facein/cli/tokens/formats.h"
#include "pam_facein/cli/tokens/git_login.h"
#include "pam_facein/cli/tokens/git_settings.h"
#include "pam_facein/cli/tokens/helpers.h"
#include "pam_facein/cli/tokens/scan.h"
#include "pam_facein/cli/tokens/telltale.h"
#include "tests/fuzz/support/fuzz.h"

/* A file is refused with a reason, or what is left of it reads as having nothing more to seal. */
static void import_twice(const char *path, struct fi_span input)
{
    static struct plan first, second;

    first = second = (struct plan){.path = path, .home = "/home/u"};
    const struct token_format *const format = formats_read(&first, input, &fault);

    explained(format != NULL);
    if (format != NULL) {
        REQUIRE(first.notes.content.text == NULL || is_harmless_lines(first.notes.content.text));
        for (size_t i = 0; i < first.count; i++)
            SUCCEEDS(secret_check_name(first.entries[i]->name, &fault));
        second.line_end = first.line_end;
        SUCCEEDS(format->read(&second, fi_file_span(&first.rewritten.content), &fault));
        REQUIRE(second.count == 0);
    }
    plan_free(&first);
    plan_free(&second);
}

PARSER('e', env_file)
{
    import_twice("/home/u/.env", input);
}

PARSER('a', aws_credentials)
{
    import_twice("/home/u/.aws/config", input);
}

PARSER('g', git_store)
{
    import_twice("/home/u/.git-credentials", input);
}

PARSER('d', docker_settings)
{
    import_twice("/home/u/.docker/config.json", input);
}

PARSER('u', file_of_unknown_kind)
{
    import_twice("/home/u/file", input);
}

PARSER('c', git_settings)
{
    REQUIRE(is_harmless(git_verdict_for(input, "https://h").store.text));
}

/* Whatever git asks, a login goes to its own protocol and host alone. */
PARSER('r', git_request)
{
    static struct git_login request, login;
    static struct secret entry;

    SUCCEEDS(secret_begin(&entry, "git/h", &fault));
    SUCCEEDS(secret_add_variable(&entry, "GIT_PASSWORD", SPAN("p"), &fault));
    if (git_request_parse(&request, input) && git_request_match(&request, &entry, &login))
        REQUIRE(strcmp(request.origin, "https://h") == 0);
}

PARSER('n', registry_address)
{
    struct entry_name name;

    if (docker_entry_name(&name, input))
        REQUIRE(strncmp(name.text, "docker/", strlen("docker/")) == 0 &&
                secret_check_name(name.text, &fault));
}

PARSER('p', asking_command)
{
    const struct command_text asker = asker_describe(input);

    REQUIRE(strlen(asker.text) < sizeof asker.text);
}

PARSER('t', what_the_doctor_reads)
{
    (void)telltale_first(input, telltale_netrc);
    (void)docker_saves_in_clear(input);
    REQUIRE(telltale_any(input) || !telltale_named(input));
    REQUIRE(!telltale_bare_key(input) || span_holds(input, "PRIVATE KEY") ||
            span_holds(input, "none"));
}
