/* What a caller sends to the window, on its way to the screen. */
#include <unistd.h>

#include "common/channel/window_call.h"
#include "pam_facein/cli/window/subject.h"
#include "tests/fuzz/support/fuzz.h"

#define PINENTRY_LINE_MAX 1000

static struct pages pages;

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;

    for (; (text = strstr(text, part)) != NULL; text++)
        count++;
    return count;
}

/* Every page is harmless and fits a pinentry, and no line of the caller's passes for ours. */
static void require_fit_to_show(const struct fi_request *request, const char *note)
{
    char footer[PAGE_FOOTER_MAX] = "";
    size_t askers = 0;

    if (!explained(subject_describe(&pages, &(struct subject){request, note, 1, 2}, &fault)))
        return;
    memset(footer, 'f', sizeof footer - 1);
    for (size_t number = 0; number < pages_count(&pages); number++) {
        const struct page page = pages_get(&pages, number, footer);
        const size_t escapes = occurrences(page.text, "%") + occurrences(page.text, "\n");

        REQUIRE(is_harmless_lines(page.text) && strstr(page.text, footer) != NULL);
        REQUIRE(sizeof "SETDESC \n" + strlen(page.text) + 2 * escapes <= PINENTRY_LINE_MAX);
        askers += occurrences(page.text, "\nAsked by: ");
    }
    REQUIRE(askers == 1 && is_harmless_lines(pages_summary(&pages).text));
}

static struct fi_request request_on(enum fi_route route)
{
    return (struct fi_request){.operation = FI_OPERATION_PROVE,
                               .channel = route,
                               .challenge = {.purpose = FI_PURPOSE_LOGIN, .route = route}};
}

PARSER('l', long_challenge)
{
    struct fi_request request = request_on(FI_ROUTE_WINDOW);

    if (explained(fi_long_challenge_read(&request.challenge, as_bytes(input), &fault)))
        require_fit_to_show(&request, "");
}

/* The directory, and then sudo's arguments, each ended by a NUL. */
PARSER('c', command)
{
    struct fi_request request = request_on(FI_ROUTE_WINDOW);
    struct fi_command *const command = &request.challenge.command;
    struct fi_span directory;

    fi_span_split(&input, '\0', &directory);
    if (input.length >= sizeof command->arguments ||
        !fi_span_copy(directory, command->directory, sizeof command->directory))
        return;
    strcpy(command->program, "sudo");
    memcpy(command->arguments, input.text, input.length);
    command->arguments_length = input.length + 1;
    require_fit_to_show(&request, "");
}

/* The note, a NUL, and the server's command. */
PARSER('s', server)
{
    struct fi_request request = request_on(FI_ROUTE_AGENT);
    struct fi_span note;

    fi_span_split(&input, '\0', &note);
    if (note.length < FI_WINDOW_NOTE_SIZE &&
        fi_challenge_describe(&request.challenge, "alice", "sudo", as_string(input), &fault))
        require_fit_to_show(&request, as_string(note));
}

/* The directory, the entry and the command, a line each. */
PARSER('e', entry)
{
    if (input.length < FI_WINDOW_NOTE_SIZE)
        require_fit_to_show(&(struct fi_request){.operation = FI_OPERATION_SECRET},
                            as_string(input));
}
