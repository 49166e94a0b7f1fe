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
static uint32_t touches_at_start;

static void start_blinking(void)
{
    blinking = true;
    started_at = now_ms();
    touches_at_start = key->touches;
    log_event("blink state=started");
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

enum status presence_await(void)
{
    start_blinking();
    for (int64_t keepalive_at = started_at; !is_touched();) {
        if (now_ms() - started_at >= key->touch_timeout) {
            stop_blinking("timeout");
            return ERR_USER_ACTION_TIMEOUT;
        }
        if (now_ms() >= keepalive_at) {
            ctaphid_ask_for_touch();
            keepalive_at = now_ms() + KEEPALIVE_INTERVAL_MS;
        }
        if (ctaphid_cancelled_within(SENSOR_INTERVAL_MS)) {
            stop_blinking("cancelled");
            return ERR_KEEPALIVE_CANCEL;
        }
    }
    stop_blinking("touched");
    return OK;
}

bool presence_poll(void)
{
    if (!blinking)
        start_blinking();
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
