/* What each setting is called and which values it takes. */
#include "common/settings/settings.h"

#include <string.h>

#include "common/base/escape.h"
#include "common/base/paths.h"
#include "common/settings/u2f_advice.h"

#define DEFAULT_TIMEOUT 30
#define DEFAULT_REGISTRY_TIMEOUT 10
#define DEFAULT_WEB_TIMEOUT 90

struct value {
    struct fi_span text;
    bool given; /* false for a bare name */
    struct fi_fault *fault;
};

static bool unknown_word(const struct fi_nearest *nearest, const char *kind, const char *otherwise,
                         struct fi_fault *fault)
{
    return fi_failf(fault, FI_BAD_SETTING, "unknown %s \"%s\"%s", kind,
                    fi_shown_span(nearest->typed).text,
                    fi_nearest_advice(nearest, "\"", "\"", otherwise).text);
}

static bool read_choice(struct value value, const char *if_false, const char *if_true, bool *out)
{
    struct fi_nearest nearest = {.typed = value.text};

    *out = fi_span_is_caseless(value.text, if_true);
    if (*out || fi_span_is_caseless(value.text, if_false))
        return true;
    fi_nearest_offer(&nearest, if_false);
    fi_nearest_offer(&nearest, if_true);
    return unknown_word(&nearest, "value", NULL, value.fault);
}

static bool read_flag(struct value value, bool *out)
{
    *out = true;
    return !value.given || read_choice(value, "no", "yes", out);
}

static bool read_seconds(struct value value, uint16_t least, uint16_t *out)
{
    uint64_t seconds;

    if (!fi_span_number(value.text, FI_SECONDS_MAX, &seconds) || seconds < least)
        return fi_failf(value.fault, FI_BAD_SETTING,
                        "\"%s\" is not a whole number of seconds from %u to %d",
                        fi_shown_span(value.text).text, least, FI_SECONDS_MAX);
    *out = (uint16_t)seconds;
    return true;
}

static bool read_path(struct value value, char out[static FI_PATH_SIZE])
{
    return (fi_span_copy(value.text, out, FI_PATH_SIZE) && out[0] == '/') ||
           fi_failf(value.fault, FI_BAD_SETTING, "\"%s\" is not an absolute path of under %d bytes",
                    fi_shown_span(value.text).text, FI_PATH_SIZE);
}

static bool add_route(struct fi_routes *routes, struct fi_span name, struct fi_fault *fault)
{
    const enum fi_route route = fi_route_named(name);
    size_t at = 0;

    if (route == FI_ROUTE_NONE) {
        struct fi_nearest nearest = {.typed = name};
        for (enum fi_route known = FI_ROUTE_LOCAL; known < FI_ROUTE_END; known++)
            fi_nearest_offer(&nearest, fi_route_name(known));
        return unknown_word(&nearest, "route", NULL, fault);
    }
    while (routes->order[at] != FI_ROUTE_NONE && routes->order[at] != route)
        at++;
    routes->order[at] = route;
    return true;
}

static bool set_routes(struct fi_settings *settings, struct value value)
{
    struct fi_span name;

    memset(&settings->routes, 0, sizeof settings->routes);
    for (bool more = true; more;) {
        more = fi_span_split(&value.text, ',', &name);
        if (!add_route(&settings->routes, fi_span_trim(name), value.fault))
            return false;
    }
    return true;
}

static bool set_verify(struct fi_settings *settings, struct value value)
{
    return read_choice(value, "touch", "required", &settings->verification_required);
}

static bool set_timeout(struct fi_settings *settings, struct value value)
{
    return read_seconds(value, 1, &settings->timeout) &&
           read_seconds(value, 1, &settings->window_timeout);
}

static bool set_wait(struct fi_settings *settings, struct value value)
{
    settings->wait_given = true;
    return read_seconds(value, 0, &settings->wait);
}

static bool set_pin(struct fi_settings *settings, struct value value)
{
    bool ask;
    const bool ok = read_choice(value, "never", "ask", &ask);

    settings->pin = ask ? FI_PIN_ASK : FI_PIN_NEVER;
    return ok;
}

static bool set_start(struct fi_settings *settings, struct value value)
{
    static const char *const words[] = {"always", "empty", "ask"};
    struct fi_nearest nearest = {.typed = value.text};

    settings->start_on_empty = fi_span_is_caseless(value.text, "empty");
    settings->start_by_asking = fi_span_is_caseless(value.text, "ask");
    for (size_t i = 0; i < FI_COUNT(words); i++) {
        if (fi_span_is_caseless(value.text, words[i]))
            return true;
        fi_nearest_offer(&nearest, words[i]);
    }
    return unknown_word(&nearest, "value", NULL, value.fault);
}

static bool set_prompts(struct fi_settings *settings, struct value value)
{
    bool blind;
    const bool ok = read_choice(value, "shown", "blind", &blind);

    settings->prompts = blind ? FI_PROMPTS_BLIND : FI_PROMPTS_SHOWN;
    return ok;
}

static bool set_services(struct fi_settings *settings, struct value value)
{
    return read_choice(value, "any", "known", &settings->known_services_only);
}

static bool set_unenrolled(struct fi_settings *settings, struct value value)
{
    return read_choice(value, "deny", "ignore", &settings->ignore_unenrolled);
}

static bool set_registry(struct fi_settings *settings, struct value value)
{
    return read_path(value, settings->registry);
}

static bool set_registry_command(struct fi_settings *settings, struct value value)
{
    settings->registry_command[0] = '\0';
    return fi_span_is_caseless(value.text, "none") || read_path(value, settings->registry_command);
}

static bool set_registry_timeout(struct fi_settings *settings, struct value value)
{
    return read_seconds(value, 1, &settings->registry_timeout);
}

static bool set_host_keys(struct fi_settings *settings, struct value value)
{
    return read_path(value, settings->host_keys);
}

static bool as_bad_setting(struct fi_fault *fault)
{
    fault->reason = FI_BAD_SETTING;
    return false;
}

static bool set_page(struct fi_settings *settings, struct value value)
{
    return fi_page_parse(&settings->page, value.text, value.fault) || as_bad_setting(value.fault);
}

static bool set_relay(struct fi_settings *settings, struct value value)
{
    return fi_relay_parse(&settings->relay, value.text, value.fault) || as_bad_setting(value.fault);
}

static bool set_qr(struct fi_settings *settings, struct value value)
{
    static const char *const words[] = {
        [FI_QR_AUTO] = "auto", [FI_QR_ALWAYS] = "always", [FI_QR_NEVER] = "never"};
    struct fi_nearest nearest = {.typed = value.text};

    for (size_t i = 0; i < FI_COUNT(words); i++) {
        settings->qr = (enum fi_qr_setting)i;
        if (fi_span_is_caseless(value.text, words[i]))
            return true;
        fi_nearest_offer(&nearest, words[i]);
    }
    return unknown_word(&nearest, "value", NULL, value.fault);
}

static bool set_web_timeout(struct fi_settings *settings, struct value value)
{
    return read_seconds(value, 1, &settings->web_timeout);
}

static bool set_conf(struct fi_settings *settings, struct value value)
{
    return read_path(value, settings->conf);
}

static bool set_quiet(struct fi_settings *settings, struct value value)
{
    return read_flag(value, &settings->quiet);
}

static bool set_debug(struct fi_settings *settings, struct value value)
{
    return read_flag(value, &settings->debug);
}

static const struct option {
    const char *name;
    bool (*set)(struct fi_settings *settings, struct value value);
} options[] = {
    {"verify", set_verify},
    {"routes", set_routes},
    {"timeout", set_timeout},
    {"wait", set_wait},
    {"pin", set_pin},
    {"start", set_start},
    {"prompts", set_prompts},
    {"services", set_services},
    {"unenrolled", set_unenrolled},
    {"registry", set_registry},
    {"registry_command", set_registry_command},
    {"registry_timeout", set_registry_timeout},
    {"host_keys", set_host_keys},
    {"page", set_page},
    {"relay", set_relay},
    {"qr", set_qr},
    {"web_timeout", set_web_timeout},
    {"conf", set_conf},
    {"quiet", set_quiet},
    {"debug", set_debug},
};

void fi_settings_default(struct fi_settings *settings)
{
    *settings = (struct fi_settings){
        .verification_required = true,
        .timeout = DEFAULT_TIMEOUT,
        .window_timeout = FI_WINDOW_SECONDS,
        .registry = FI_REGISTRY_DIRECTORY,
        .registry_timeout = DEFAULT_REGISTRY_TIMEOUT,
        .host_keys = FI_HOST_KEYS_PATTERN,
        .web_timeout = DEFAULT_WEB_TIMEOUT,
    };
}

static struct fi_span unquoted(struct fi_span text)
{
    if (text.length >= 2 && text.text[0] == '"' && text.text[text.length - 1] == '"')
        return (struct fi_span){text.text + 1, text.length - 2};
    return text;
}

bool fi_settings_apply(struct fi_settings *settings, struct fi_span setting, struct fi_fault *fault)
{
    struct fi_span name;
    const bool given = fi_span_split(&setting, '=', &name);
    const struct value value = {unquoted(fi_span_trim(setting)), given, fault};
    struct fi_nearest nearest = {.typed = fi_span_trim(name)};

    for (size_t i = 0; i < FI_COUNT(options); i++) {
        if (fi_span_is_caseless(nearest.typed, options[i].name))
            return options[i].set(settings, value) || fi_fail_at(fault, "%s", options[i].name);
    }
    if (!fi_not_u2f_option(nearest.typed, fault))
        return false;
    for (size_t i = 0; i < FI_COUNT(options); i++)
        fi_nearest_offer(&nearest, options[i].name);
    return unknown_word(&nearest, "setting", "; see facein.conf(5)", fault);
}
