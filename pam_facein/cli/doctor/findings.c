#include "pam_facein/cli/doctor/findings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/escape.h"
#include "pam_facein/cli/ui/json.h"

/* Anyone can name a file, and root pastes its id behind --accept. */
#define SHELL_SYNTAX "$`;&|<>()'!"

static const char *const severity_names[] = {
    [SEVERITY_FAULT] = "fault", [SEVERITY_RISK] = "risk", [SEVERITY_NOTE] = "note"};

static bool is_repeat(struct findings *findings, const struct finding *finding)
{
    char key[sizeof finding->id + sizeof finding->message] = "";

    fi_append(key, sizeof key, "%s %s", finding->id, finding->message);
    if (name_map_find(&findings->seen, key) != NULL)
        return true;
    name_map_add(&findings->seen, key, 0);
    return false;
}

static bool make_room(struct findings *findings)
{
    if (findings->count < findings->capacity)
        return true;
    const size_t capacity = 2 * findings->capacity + 16;
    struct finding *const items = reallocarray(findings->items, capacity, sizeof *items);
    if (items == NULL)
        return false;
    findings->items = items;
    findings->capacity = capacity;
    return true;
}

struct finding *findings_add(struct findings *findings, struct topic topic, const char *format, ...)
{
    struct finding *const finding = &findings->spare;
    va_list arguments;

    *finding = (struct finding){.severity = topic.severity};
    fi_append(finding->id, sizeof finding->id, "%s%s", topic.check,
              topic.subject != NULL ? ":" : "");
    if (topic.subject != NULL) {
        const size_t used = strlen(finding->id);
        fi_escape(finding->id + used, sizeof finding->id - used, fi_span_of(topic.subject),
                  topic.subject[0] == '/' ? " " SHELL_SYNTAX : " ");
    }
    va_start(arguments, format);
    vsnprintf(finding->message, sizeof finding->message, format, arguments);
    va_end(arguments);
    if (is_repeat(findings, finding))
        return finding;
    if (!make_room(findings)) {
        findings->unlisted++;
        return finding;
    }
    findings->items[findings->count] = *finding;
    return &findings->items[findings->count++];
}

void finding_remedy(struct finding *finding, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(finding->remedy, sizeof finding->remedy, format, arguments);
    va_end(arguments);
}

bool finding_is(const struct finding *finding, const char *check)
{
    return fi_span_is_caseless((struct fi_span){finding->id, strcspn(finding->id, ":")}, check);
}

static size_t count_open(const struct findings *findings, enum severity severity)
{
    size_t count = 0;

    for (size_t i = 0; i < findings->count; i++)
        count += findings->items[i].severity == severity && !findings->items[i].accepted;
    return count;
}

size_t findings_problems(const struct findings *findings)
{
    return count_open(findings, SEVERITY_FAULT) + count_open(findings, SEVERITY_RISK) +
           findings->unlisted;
}

void findings_free(struct findings *findings)
{
    free(findings->items);
    name_map_free(&findings->seen);
    *findings = (struct findings){0};
}

static void print_open(const struct findings *findings, enum severity severity)
{
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *const finding = &findings->items[i];
        if (finding->severity == severity && !finding->accepted)
            printf("%s [%s]\n  %s\n  Remedy: %s\n\n", severity_names[severity], finding->id,
                   finding->message, finding->remedy);
    }
}

void findings_print(const struct findings *findings)
{
    const size_t problems = findings_problems(findings);

    print_open(findings, SEVERITY_FAULT);
    print_open(findings, SEVERITY_RISK);
    print_open(findings, SEVERITY_NOTE);
    for (size_t i = 0; i < findings->count; i++) {
        if (findings->items[i].accepted)
            printf("accepted [%s]\n", findings->items[i].id);
    }
    if (findings->unlisted > 0)
        printf("%zu more are not listed; mend these and run the doctor again.\n",
               findings->unlisted);
    if (problems == 0)
        puts("No problems found.");
    else
        printf("%zu problem%s found.\n", problems, problems == 1 ? "" : "s");
    if (count_open(findings, SEVERITY_RISK) > 0)
        puts("To live with a risk, give what is in its brackets to 'sudo facein doctor --accept'.");
}

void findings_print_json(const struct findings *findings)
{
    printf("{\"version\": 1, \"problems\": %zu, \"unlisted\": %zu, \"findings\": [",
           findings_problems(findings), findings->unlisted);
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *const finding = &findings->items[i];
        char check[FINDING_ID_SIZE] = "";

        fi_append(check, sizeof check, "%.*s", (int)strcspn(finding->id, ":"), finding->id);
        json_member(i > 0 ? ",\n  {" : "\n  {", "id", finding->id);
        json_member(", ", "check", check);
        json_member(", ", "severity", severity_names[finding->severity]);
        printf(", \"accepted\": %s", finding->accepted ? "true" : "false");
        json_member(", ", "message", finding->message);
        json_member(", ", "remedy", finding->remedy);
        putchar('}');
    }
    puts(findings->count > 0 ? "\n]}" : "]}");
}
