#include "common/system/helper.h"

#include <errno.h>
#include <poll.h>
#include <sodium.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/clock.h"

#define CANCEL_CHECK_MS 50
#define NOT_LOADED 127 /* the status of a shell or dynamic loader that cannot run the program */

/* Takes all that a stream holds now. At its end, takes it off the watch. */
static bool drain(struct pollfd *watch, struct fi_file *file, size_t limit, struct fi_fault *fault)
{
    while (watch->fd >= 0) {
        const ssize_t got = read(watch->fd, file->text + file->length, limit + 1 - file->length);
        if (got < 0)
            return errno == EAGAIN ||
                   fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot read its output");
        file->length += (size_t)got;
        if (file->length > limit)
            return fi_failf(fault, FI_SYSTEM_ERROR, "it wrote more than the limit of %zu KiB",
                            limit / 1024);
        if (got == 0)
            watch->fd = -1;
    }
    return true;
}

/* Reads until the program has ended. A process that it left behind is not waited for. */
static bool collect(const struct fi_helper *helper, const struct fi_supervised *program,
                    int64_t deadline, struct fi_reply *reply, struct fi_fault *fault)
{
    struct pollfd watch[] = {
        {.fd = program->output, .events = POLLIN},
        {.fd = program->errors, .events = POLLIN},
        {.fd = program->supervisor.channel, .events = POLLIN},
    };

    do {
        if (helper->cancelled != NULL && helper->cancelled(helper->context))
            return fi_fail(fault, FI_CANCELLED);
        if (helper->launch.seconds > 0 && fi_deadline_passed(deadline)) {
            reply->ending.kind = FI_TOO_LATE;
            return fi_failf(fault, FI_SYSTEM_ERROR, "it did not finish in time");
        }
        if (poll(watch, FI_COUNT(watch), CANCEL_CHECK_MS) < 0 && errno != EINTR)
            return fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot wait for it");
        if (!drain(&watch[0], &reply->output, helper->limit, fault) ||
            !drain(&watch[1], &reply->errors, helper->limit, fault))
            return false;
    } while (watch[2].revents == 0);
    return true;
}

bool fi_helper_run(const struct fi_helper *helper, struct fi_reply *reply, struct fi_fault *fault)
{
    const int64_t deadline = fi_deadline_in(1000 * (int64_t)helper->launch.seconds);
    struct fi_supervised program;

    *reply = (struct fi_reply){.output.text = calloc(helper->limit + 1, 1),
                               .errors.text = calloc(helper->limit + 1, 1)};
    if (reply->output.text == NULL || reply->errors.text == NULL)
        return fi_fail(fault, FI_NO_MEMORY);
    if (!fi_supervised_start(&program, &helper->launch, fault))
        return false;
    const bool ok = collect(helper, &program, deadline, reply, fault) &&
                    fi_supervised_succeeded(&program, &reply->ending, fault);
    fi_supervised_end(&program);
    return ok;
}

bool fi_reply_not_run(const struct fi_reply *reply)
{
    return reply->ending.kind == FI_NOT_EXECUTED ||
           (reply->ending.kind == FI_EXITED && reply->ending.value == NOT_LOADED);
}

void fi_reply_free(struct fi_reply *reply)
{
    if (reply->output.text != NULL)
        sodium_memzero(reply->output.text, reply->output.length);
    fi_file_free(&reply->output);
    fi_file_free(&reply->errors);
}
