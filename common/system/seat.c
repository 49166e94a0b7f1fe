#include "common/system/seat.h"

#include <unistd.h>

#include "common/base/paths.h"
#include "common/system/forwarding.h"
#include "common/system/helper.h"
#include "common/system/process.h"

#define DEADLINE_SECONDS 3

static void read_reply(struct fi_seat *seat, struct fi_span reply)
{
    struct fi_span place;

    fi_span_split(&reply, ' ', &place);
    seat->remote = fi_span_is_caseless(place, FI_SEAT_REMOTE);
    seat->has_client = (seat->remote || fi_span_is_caseless(place, FI_SEAT_LOCAL)) &&
                       fi_span_copy(reply, seat->agent, sizeof seat->agent);
}

void fi_seat_find(struct fi_seat *seat, const char *server, const char *pane, uid_t uid, gid_t gid)
{
    const struct fi_helper helper = {
        .launch = {.exec = execve,
                   .arguments = (const char *const[]){FI_LIBEXEC_DIRECTORY "/facein-tmux", server,
                                                      pane, NULL},
                   .environment = (char *const[]){NULL},
                   .seconds = DEADLINE_SECONDS,
                   .from_root = geteuid() == 0,
                   .uid = uid,
                   .gid = gid},
        .limit = 2 * (size_t)FI_SEAT_TEXT_SIZE,
    };
    struct fi_reply reply;
    struct fi_fault ignored;

    *seat = (struct fi_seat){0};
    if (server == NULL || pane == NULL || uid == 0)
        return;
    if (fi_helper_run(&helper, &reply, &ignored))
        read_reply(seat, fi_file_span(&reply.output));
    fi_reply_free(&reply);
}

const char *fi_seat_agent(const struct fi_seat *seat)
{
    const char *const path = seat->has_client ? seat->agent : fi_environment_value("SSH_AUTH_SOCK");
    return path != NULL ? path : "";
}

bool fi_seat_is_remote(const struct fi_seat *seat)
{
    return seat->has_client ? seat->remote : fi_session_is_remote();
}

bool fi_seat_lacks_agent(const struct fi_seat *seat)
{
    return seat->has_client ? seat->remote && seat->agent[0] == '\0' : fi_forwarding_is_missing();
}
