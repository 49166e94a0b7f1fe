/* PAM stacks, and the marks by which 'facein enable' records what it replaced. */
#include "pam_facein/cli/machine/service.h"
#include "pam_facein/cli/stack/plan.h"
#include "pam_facein/cli/stack/simulator.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/unit/support/files.h"

#define OWN STACK_DIRECTORY "/login"
#define SUBSTACK STACK_DIRECTORY "/facein-login"

static bool is_marked(struct fi_span text)
{
    struct fi_file original;
    struct marks marks;
    const bool sound = explained(marks_strip(&original, &marks, text, OWN, &fault));

    REQUIRE(!sound || marks.present || spans_equal(fi_file_span(&original), text));
    fi_file_free(&original);
    return !sound || marks.present;
}

/* Whatever a block replaced comes back byte for byte. */
PARSER('m', marks)
{
    const struct marks written = {.created = input.length & 1, .mode.only = input.length & 2};
    struct buffer block = {0};
    struct fi_file text, original;
    struct marks read;

    is_marked(input);
    marks_begin(&block, &written, "login", input);
    marks_end(&block);
    REQUIRE(buffer_finish(&block, &text, &fault));
    REQUIRE(marks_strip(&original, &read, fi_file_span(&text), OWN, &fault));
    REQUIRE(spans_equal(fi_file_span(&original), input));
    REQUIRE(read.created == written.created && read.mode.only == written.mode.only);
    fi_file_free(&text);
    fi_file_free(&original);
}

static bool can_admit(struct scenario scenario)
{
    struct stack stack = {0};
    const bool admits =
        explained(stack_load(&stack, "login", &fault)) && simulator_can_admit(&stack, scenario);

    stack_free(&stack);
    return admits;
}

static void make(struct edits *edits)
{
    for (size_t i = 0; i < edits->count; i++)
        REQUIRE(edit_make(&edits->items[i], &fault));
    edits_free(edits);
}

static void require_restored(const struct fi_service *service, struct fi_span own)
{
    struct edits edits = {0};
    struct fi_file file;

    REQUIRE(plan_disable(&edits, service, &fault));
    make(&edits);
    REQUIRE(stack_read_file(&file, OWN, &fault) && spans_equal(fi_file_span(&file), own));
    REQUIRE(!exists(SUBSTACK));
    fi_file_free(&file);
}

/*
 * The input is a byte of modes, the service's file, a form feed and common-auth. Enabling either
 * refuses, or lets in the key and nobody new, and disabling then restores every byte.
 */
PARSER('e', enable_and_disable)
{
    const struct scenario nothing = {MAY_FAIL, MAY_FAIL, MAY_FAIL};
    struct stack_plan plan = {0};
    struct edits edits = {0};
    struct fi_span own;

    if (input.length == 0)
        return;
    const char modes = input.text[0];
    plan.mode = (struct service_mode){
        .only = modes & 1, .touch = modes & 2, .empty_enter = modes & 4, .replace_u2f = modes & 8};
    input = (struct fi_span){input.text + 1, input.length - 1};
    fi_span_split(&input, '\f', &own);
    files_reset();
    unlink(SUBSTACK);
    put_span(OWN, own);
    put_span(STACK_DIRECTORY "/common-auth", input);
    const bool was_open = can_admit(nothing);
    REQUIRE(service_named(&plan.service, "login", &fault));
    if (explained(plan_enable(&edits, &plan, &fault)) && !is_marked(own)) {
        make(&edits);
        REQUIRE(was_open || !can_admit(nothing));
        REQUIRE(can_admit((struct scenario){MAY_SUCCEED, MAY_DO_ANYTHING, MAY_DO_ANYTHING}));
        require_restored(plan.service, own);
    }
    edits_free(&edits);
}
