/* How the window words a command, and when its memory of the PIN runs out. */
#include <pwd.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "pam_facein/cli/window/memory.h"
#include "pam_facein/cli/window/subject.h"
#include "tests/unit/support/unit.h"

#define DEVICE "/dev/null"

static struct pages pages;

/* The arguments are given with a bar after each. */
static struct fi_request request_for(const char *program, const char *arguments)
{
    struct fi_request request = {
        .operation = FI_OPERATION_PROVE,
        .channel = FI_ROUTE_WINDOW,
        .challenge = {.purpose = FI_PURPOSE_LOGIN, .route = FI_ROUTE_WINDOW, .user = "alice"}};
    struct fi_command *const command = &request.challenge.command;

    fi_append(command->program, sizeof command->program, "%s", program);
    strcpy(command->directory, "/srv");
    for (; *arguments != '\0'; arguments++)
        command->arguments[command->arguments_length++] = *arguments == '|' ? '\0' : *arguments;
    return request;
}

static struct fi_request own_request_for(const char *arguments)
{
    struct fi_request request = request_for("sudo", arguments);

    SUCCEEDS(
        fi_challenge_describe(&request.challenge, getpwuid(getuid())->pw_name, "sudo", "", &fault));
    return request;
}

static bool describe(const struct fi_request *request)
{
    return subject_describe(&pages, &(struct subject){request, "", 1, 0}, &fault);
}

static const struct {
    const char *program, *arguments, *target;
} targets[] = {
    {"sudo", "id|", "root"},
    {"sudo", "-u|bob|id|", "bob"},
    {"sudo", "-nubob|id|", "bob"},
    {"sudo", "A=b|--user=bob|id|", "bob"},
    {"sudo", "id|-u|bob|", "root"},
    {"sudo", "--|A=b|-u|bob|", "root"},
    {"sudo", "-p|-ubob|id|", "root"},
    {"sudo", "--role|-ubob|id|", "root"},
    {"sudo", "./a=b|-u|bob|", "root"},
    {"sudo", "-ubob|a.b=c|-uroot|", "root"},
    {"sudo", "-p|--|a=b|-u|bob|", "root"},
    {"sudo", "-subob|", "bob"},
    {"doas", "-u|bob|id|", "bob"},
    {"su", "-|", "alice"},
};

TEST_ROWS(an_argument_cannot_pass_for_the_target, FI_COUNT(targets))
{
    const struct fi_request request = request_for(targets[row].program, targets[row].arguments);
    char heading[64] = "";

    fi_append(heading, sizeof heading, "Run this as %s?", targets[row].target);
    SUCCEEDS(describe(&request));
    ck_assert_str_eq(pages.heading, heading);
}

static const struct {
    const char *arguments, *shown;
} wordings[] = {
    {"rm|a b||", "> sudo rm \"a b\" \"\"\n"},
    {"a\" \"b|", "> sudo \"a\\\" \\\"b\"\n"},
    {"a\nIn: /tmp|", "> sudo \"a\\n\n> In: /tmp\"\n"},
    {"a\\x0a|", "> sudo \"a\\\\x0a\"\n"},
    {"a            b|", "> sudo \"a\\[12 blanks]b\"\n"},
    {"\x1b[2J\xe2\x80\x8b|", "> sudo \"\\x1b[2J\\xe2\\x80\\x8b\"\n"},
    {"caf\xc3\xa9\xd7\x90|", "> sudo \"caf\xc3\xa9\\xd7\\x90\"\n"},
    {"\xea\xa7\x85\xd2\x89|", "> sudo \"\\xea\\xa7\\x85\\xd2\\x89\"\n"},
    {"\xd0\xb6\xe6\x97\xa5\xea\xb0\x80|", "> sudo \"\xd0\xb6\xe6\x97\xa5\xea\xb0\x80\"\n"},
    {"\xc7\x84|", "> sudo \"\\xc7\\x84\"\n"},
    {"WWWWWWWWWWWWWWWWWWWWWWWWWWWWWW|", "> sudo\n> WWWWWWWWWWWWWWWWWWWWWWWWWWWW\\\n> WW\n"},
};

TEST_ROWS(a_command_is_shown_in_one_way_only, FI_COUNT(wordings))
{
    const struct fi_request request = request_for("sudo", wordings[row].arguments);

    SUCCEEDS(describe(&request));
    ck_assert_uint_eq(pages.quoted, strlen(wordings[row].shown));
    CONTAINS(pages.lines, wordings[row].shown);
}

TEST(the_first_of_several_pages_says_who_asks)
{
    char arguments[1200] = "";

    fi_append(arguments, sizeof arguments, "%s|", repeated('x', 1100));
    const struct fi_request request = own_request_for(arguments);
    SUCCEEDS(describe(&request));
    const struct page first = pages_get(&pages, 0, "");
    CONTAINS(first.text, "Run this as root? (page 1 of 2)\n\nIn: /srv\nAsked by: ");
}

TEST(a_proof_for_another_machine_or_user_is_shown_as_that)
{
    struct fi_request request = own_request_for("id|");

    SUCCEEDS(describe(&request));
    CONTAINS(pages.lines, "> sudo id\n\nIn: /srv\n");
    strcpy(request.challenge.host, "far");
    strcpy(request.challenge.user, "not-me");
    SUCCEEDS(describe(&request));
    CONTAINS(pages.lines, "\n\nOn another machine: far\nFor another user: not-me\nIn: /srv\n");
    request.challenge.command.program[0] = '\0';
    SUCCEEDS(describe(&request));
    CONTAINS(pages.lines, "User: not-me\nOn another machine: far\n");
}

TEST(the_window_only_proves_logins_that_it_can_show)
{
    struct fi_request request = request_for("sudo", "id|");

    request.challenge.purpose = FI_PURPOSE_ENROLMENT;
    FAILS(describe(&request), FI_NO_WINDOW);
    request = request_for("sudo", "id|");
    request.operation = FI_OPERATION_CREATE;
    FAILS(describe(&request), FI_NO_WINDOW);
    request = request_for("sudo", "id|");
    request.channel = request.challenge.route = FI_ROUTE_LOCAL;
    FAILS(describe(&request), FI_NO_WINDOW);
}

static bool recalls(struct memory *memory)
{
    struct fi_pin pin;

    memory_recall(memory, DEVICE, &pin);
    return strcmp(pin.text, "2468") == 0;
}

static struct memory remembering(void)
{
    struct memory memory;

    SUCCEEDS(memory_open(&memory, 15, &fault));
    ck_assert(!recalls(&memory));
    memory_keep(&memory, &(struct fi_pin){"2468"});
    ck_assert(recalls(&memory));
    return memory;
}

TEST(the_pin_goes_when_its_minutes_are_up)
{
    struct memory memory = remembering();
    const int64_t until = memory.until;
    const int timeout = memory_review(&memory);

    ck_assert(timeout > 14 * 60 * 1000 && timeout <= 15 * 60 * 1000);
    ck_assert(recalls(&memory) && memory.until == until);
    memory.until = fi_deadline_in(-1);
    ck_assert_int_eq(memory_review(&memory), -1);
    ck_assert(!recalls(&memory));
}

TEST(the_pin_goes_after_a_sleep_that_nobody_announced)
{
    struct memory memory = remembering();

    memory.slept -= 60000;
    ck_assert(!recalls(&memory));
}

TEST(a_pin_that_was_typed_before_a_lock_is_not_kept_after_it)
{
    struct memory memory = remembering();

    memory_forget(&memory);
    memory_keep(&memory, &(struct fi_pin){"2468"});
    ck_assert_str_eq(memory.pin->text, "");
}
