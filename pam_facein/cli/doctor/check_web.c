/* Route web: whether the phone gets FaceIn's own page, can read a request, and sees what runs. */
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/escape.h"
#include "common/system/helper.h"
#include "common/system/helper_account.h"
#include "common/web/round.h"
#include "pam_facein/cli/doctor/checks.h"
#include "pam_facein/cli/machine/doas.h"
#include "pam_facein/cli/machine/routes.h"
#include "pam_facein/cli/machine/sudo_settings.h"
#include "pam_facein/cli/page/site.h"

#define FETCH_PATH FI_LIBEXEC_DIRECTORY "/facein-fetch"
#define FETCH_SECONDS 15
#define READS 5
#define PAUSE_MS 1000
#define URL_SIZE (FI_URL_MAX + 64)

/* The caller frees the reply either way. */
static bool fetch(struct fi_reply *reply, const char *url, struct fi_fault *fault)
{
    struct fi_helper helper = {
        .launch = {.exec = execve,
                   .arguments = (const char *const[]){FETCH_PATH, url, NULL},
                   .environment = (char *const[]){NULL},
                   .streams = FI_ERRORS_APART,
                   .seconds = FETCH_SECONDS,
                   .from_root = true},
        .limit = SITE_FILE_MAX,
    };

    *reply = (struct fi_reply){0};
    if (fi_launch_as(&helper.launch, FI_COURIER_ACCOUNT, "facein-page(1)", getuid(), fault) &&
        fi_helper_run(&helper, reply, fault))
        return true;
    if (reply->errors.length > 0)
        fi_failf(fault, FI_SYSTEM_ERROR, "%s",
                 fi_shown_span(fi_span_trim(fi_file_span(&reply->errors))).text);
    return false;
}

/* False if the host is not worth asking again. The other files lie beside the index. */
static bool check_file(struct findings *findings, const struct fi_settings *settings,
                       const struct site *site, enum site_file file)
{
    const char *const page = settings->page.url;
    char url[URL_SIZE] = "";
    struct fi_reply reply;
    struct fi_fault fault;

    if (file == SITE_INDEX)
        fi_append(url, sizeof url, "%s", page);
    else
        fi_append(url, sizeof url, "%.*s/%s", (int)(strrchr(page, '/') - page), page,
                  site_file_name(file));
    const bool fetched = fetch(&reply, url, &fault);
    const bool same = fetched && site_matches(site, file, fi_file_span(&reply.output));
    fi_reply_free(&reply);
    if (!fetched)
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_RISK, "web-page", page},
                                    "%s could not be fetched: %s", url, fault.message),
                       "check page=, and upload what 'facein page --relay %s DIR' writes",
                       settings->relay.url);
    else if (!same)
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_FAULT, "web-changed", page},
                                    "%s is not the file that this FaceIn writes, so the phone may "
                                    "show one thing and approve another",
                                    url),
                       "upload what 'facein page --relay %s DIR' writes. Unless FaceIn or the "
                       "relay has changed since the last upload, find out who changed the page",
                       settings->relay.url);
    return same;
}

static void check_page(struct findings *findings, const struct fi_settings *settings)
{
    struct fi_fault fault;
    struct site site;

    if (!site_make(&site, &settings->relay, &fault))
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_RISK, "unchecked", "web"},
                                    "the page could not be checked: %s", fault.message),
                       "do as the message says");
    else if (check_file(findings, settings, &site, SITE_INDEX) &&
             check_file(findings, settings, &site, SITE_SCRIPT))
        check_file(findings, settings, &site, SITE_STYLE);
    site_free(&site);
}

static bool holds_line(struct fi_span text, const char *wanted)
{
    struct fi_lines lines = fi_lines_over(text);
    struct fi_span line;

    while (fi_lines_next(&lines, &line)) {
        if (fi_span_is_exactly(line, wanted))
            return true;
    }
    return false;
}

/* As a phone would. A post that was tried again may be there twice. */
static bool read_back(const struct fi_web_round *round, struct fi_fault *fault)
{
    char url[URL_SIZE] = "";
    struct fi_reply reply;

    fi_append(url, sizeof url, "%s/%s/raw?poll=1&since=all", round->settings->relay.url,
              round->request.topic.text);
    const bool kept = fetch(&reply, url, fault) &&
                      (holds_line(fi_file_span(&reply.output), round->request.sealed) ||
                       fi_failf(fault, FI_RELAY_DOWN, "it keeps no messages"));
    fi_reply_free(&reply);
    return kept;
}

/* A busy ntfy writes its cache in batches, a second or so after the post. */
static bool is_kept(const struct fi_web_round *round, struct fi_fault *fault)
{
    for (int reads = 1; !read_back(round, fault); reads++) {
        if (reads == READS || fault->reason != FI_RELAY_DOWN)
            return fi_fail_at(fault, "a request could not be read back from %s",
                              round->settings->relay.url);
        fi_pause(PAUSE_MS);
    }
    return true;
}

/* The request's link is shown to nobody, and no verifier waits for its answer. */
static void check_relay(struct findings *findings, const struct fi_settings *settings)
{
    struct fi_challenge challenge = {.purpose = FI_PURPOSE_LOGIN,
                                     .route = FI_ROUTE_WEB,
                                     .verification_required = true,
                                     .user = "nobody",
                                     .service = "doctor"};
    struct fi_web_round round = {.settings = settings};
    struct fi_fault fault;

    if (!fi_web_post(&round, &challenge, &fault) || !is_kept(&round, &fault))
        finding_remedy(findings_add(findings,
                                    (struct topic){SEVERITY_RISK, "web-relay", settings->relay.url},
                                    "%s", fault.message),
                       "see that it is a running ntfy server with its cache on, where anyone may "
                       "read and write the topics fi*");
    fi_web_end(&round);
}

static void check_secure_path(struct findings *findings)
{
    const struct sudoers_verdict verdict = people_ask_sudo(sudo_lacks_secure_path);

    if (verdict.answer == ANSWER_UNKNOWN)
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_RISK, "unchecked", "sudoers"},
                                    "sudo's rules could not be checked: %s", verdict.doubt.message),
                       SUDO_DOUBT_REMEDY);
    else if (verdict.answer == ANSWER_YES)
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_RISK, "web-path", NULL},
                                    "sudo has no secure_path, so the caller's PATH decides what "
                                    "the command on the phone runs"),
                       "with visudo, add 'Defaults secure_path=\"/usr/sbin:/usr/bin:/sbin:/bin\"'");
}

/* check_doas() reports rules that cannot be read. */
static void check_doas_path(struct findings *findings)
{
    const struct sudoers_verdict verdict = people_ask_doas(doas_lacks_secure_path);

    if (verdict.answer == ANSWER_YES)
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_RISK, "web-path", "doas"},
                                    "the caller's PATH decides what the command on the phone runs "
                                    "under this rule of doas: %s",
                                    verdict.statement.text),
                       "name the commands with cmd in %s, or approve only full paths",
                       verdict.place.text);
}

static void check_addresses(struct findings *findings, const struct fi_settings *settings)
{
    struct fi_fault fault;

    if (!fi_web_ready(settings, &fault)) {
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_RISK, "unchecked", "web"},
                                    "the page and the relay could not be checked: %s",
                                    fault.message),
                       "do as the message says");
        return;
    }
    check_page(findings, settings);
    check_relay(findings, settings);
}

static bool is_among(const struct fi_settings *settings, const struct fi_settings *const *others,
                     size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(settings->page.url, others[i]->page.url) == 0 &&
            strcmp(settings->relay.url, others[i]->relay.url) == 0)
            return true;
    }
    return false;
}

/* A page that is set is checked before any service uses it. Only root can start the helpers. */
void check_web(struct findings *findings, const struct machine *machine)
{
    const struct fi_settings *distinct[FI_SERVICES_MAX + 1];
    size_t count = 0;

    if (geteuid() != 0)
        return;
    if (machine->settings.page.url[0] != '\0')
        distinct[count++] = &machine->settings;
    for (size_t i = 0; service_at(i) != NULL; i++) {
        const struct fi_settings *const settings = &machine->states[i].settings;

        if (!machine->states[i].enabled || !route_is_in_use(service_at(i), settings, FI_ROUTE_WEB))
            continue;
        if (service_at(i)->kind == FI_SERVICE_SUDO)
            check_secure_path(findings);
        if (service_is_doas(service_at(i)))
            check_doas_path(findings);
        if (!is_among(settings, distinct, count))
            distinct[count++] = settings;
    }
    for (size_t i = 0; i < count; i++)
        check_addresses(findings, distinct[i]);
}
