/* sudoers, and sudo's listing of one user's rules. */
#include "pam_facein/cli/machine/sudoers.h"

#include <string.h>

#include "tests/fuzz/support/fuzz.h"
#include "tests/unit/support/files.h"

#define INCLUDED "/etc/fuzzed-sudoers"
#define INCLUDING "/etc/sudoers"

static const struct sudoers_group groups[] = {{27, "sudo"}, {1000, "alice"}};
static const struct sudoers_caller alice = {"alice", 1000, groups, 2, "host.example", false};

static bool is_on(const struct sudoers_value *value)
{
    return value->set && !value->negated;
}

static const struct sudoers_question rootpw = {"rootpw", is_on};

static enum answer checked(struct sudoers_verdict verdict)
{
    REQUIRE(is_harmless(verdict.place.text) && is_harmless(verdict.statement.text));
    REQUIRE(is_harmless(verdict.doubt.message));
    REQUIRE(verdict.answer != ANSWER_YES || verdict.place.text[0] != '\0');
    REQUIRE(verdict.answer != ANSWER_UNKNOWN || verdict.doubt.message[0] != '\0');
    return verdict.answer;
}

static void judge(const struct sudoers *sudoers)
{
    const enum answer admitted = checked(sudoers_grants(sudoers, &alice, false));
    const enum answer unasked = checked(sudoers_grants(sudoers, &alice, true));

    REQUIRE(unasked == ANSWER_NO || admitted != ANSWER_NO);
    checked(sudoers_ask(sudoers, &alice, &rootpw));
}

PARSER('r', sudoers_file)
{
    struct sudoers sudoers = {0};

    files_reset();
    put_span(INCLUDED, input);
    put_span(INCLUDING, fi_span_of("@include fuzzed-sudoers\n"
                                   "Defaults!ALL rootpw\n%sudo ALL = NOPASSWD: ALL\n"));
    if (explained(sudoers_read(&sudoers, INCLUDING, alice.host, &fault))) {
        /* Nothing in a file can hide the lines that follow its include. */
        REQUIRE(checked(sudoers_ask(&sudoers, &alice, &rootpw)) == ANSWER_YES);
        REQUIRE(checked(sudoers_grants(&sudoers, &alice, true)) == ANSWER_YES);
        sudoers.count -= 2;
        judge(&sudoers);
        sudoers.count += 2;
    }
    sudoers_free(&sudoers);
}

PARSER('l', sudo_listing)
{
    struct sudoers sudoers = {0};

    if (explained(sudoers_read_listing(&sudoers, input, &fault)))
        judge(&sudoers);
    sudoers_free(&sudoers);
}
