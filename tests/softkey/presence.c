#include "presence.h"

#include "ctaphid.h"
#include "events.h"

enum {
    KEEPALIVE_INTERVAL_MS = 100,
    SENSOR_INTERVAL_MS = 5,
    U2F_PATIENCE_MS = 1000
};

static bool blinking;
static int64_t started_at, polled_at;
static uint32_t touches_at_start, rejections_at_start;

static void start_waiting(const char *kind)
{
    blinking = true;
    started_at = now_ms();
    touches_at_start = key->touches;
    rejections_at_start = key->rejections;
    log_event("%s state=started", kind);
}

static void stop_blinking(const char *why)
{
    blinking = false;
    log_event("blink state=%s", why);
}

static bool is_touched(void)
{
    if (key->touch == TOUCH_NEVER)
        return false;
    return key->touches != touches_at_start ||
           (key->touch == TOUCH_AUTO && now_ms() - started_at >= key->touch_delay);
}

static bool is_rejected(void)
{
    return key->rejections != rejections_at_start ||
           (key->touch == TOUCH_REJECT && now_ms() - started_at >= key->touch_delay);
}

static bool is_unlocked(void)
{
    return !key->locked;
}

/* Logs how the wait ended as an event of `kind`, with the state `success` if all went well. */
static enum status await_user(bool (*is_done)(void), const char *kind, const char *success)
{
    start_waiting(kind);
    enum status status = OK;
    const char *end = NULL;
    for (int64_t keepalive_at = started_at; !end;) {
        if (is_done()) {
            end = success;
        } else if (is_rejected()) {
            end = "rejected";
            status = ERR_OPERATION_DENIED;
        } else if (now_ms() - started_at >= key->touch_timeout) {
            end = "timeout";
            status = (enum status)key->timeout_status;
        } else if (now_ms() >= keepalive_at) {
            ctaphid_ask_for_touch();
            keepalive_at = now_ms() + KEEPALIVE_INTERVAL_MS;
        } else if (ctaphid_cancelled_within(SENSOR_INTERVAL_MS)) {
            end = "cancelled";
            status = ERR_KEEPALIVE_CANCEL;
        }
    }
    blinking = false;
    log_event("%s state=%s", kind, end);
    return status;
}

enum status presence_await(void)
{
    return await_user(is_touched, "blink", "touched");
}

enum status presence_await_unlocking(void)
{
    return await_user(is_unlocked, "unlock", "done");
}

bool presence_poll(void)
{
    if (!blinking)
        start_waiting("blink");
    polled_at = now_ms();
    if (!is_touched())
        return false;
    stop_blinking("touched");
    return true;
}

bool presence_expire(void)
{
    if (blinking && now_ms() - polled_at >= U2F_PATIENCE_MS)
        stop_blinking("timeout");
    return blinking;
}
