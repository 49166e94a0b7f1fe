#include "pam_facein/cli/import/pasted.h"

#include <string.h>

#include "common/base/escape.h"
#include "common/base/wire.h"

static const struct pair {
    const char *open;
    const char *close;
} pairs[] = {
    {"\"", "\""},         {"'", "'"},           {"`", "`"},           {"<", ">"},
    {"\u201c", "\u201d"}, {"\u2018", "\u2019"}, {"\u201e", "\u201c"}, {"\u201d", "\u201d"},
    {"\u00ab", "\u00bb"}, {"&lt;", "&gt;"},
};

/* Not "#", "-" or "+": a comment and a line of a diff may well mean that the key is to go. */
static const char *const prompt_signs[] = {"$ ", "% ", ">", "\u276f "};

static const char *find(struct fi_span text, const char *word)
{
    return memmem(text.text, text.length, word, strlen(word));
}

static bool strip_pair(struct fi_span *text)
{
    for (const struct pair *pair = pairs; pair < pairs + FI_COUNT(pairs); pair++) {
        const size_t tail = strlen(pair->close);
        struct fi_span inner = *text;

        if (fi_span_skip_caseless(&inner, pair->open) && inner.length >= tail &&
            memcmp(inner.text + inner.length - tail, pair->close, tail) == 0) {
            *text = (struct fi_span){inner.text, inner.length - tail};
            return true;
        }
    }
    return false;
}

static bool strip_prompt_sign(struct fi_span *line)
{
    for (size_t i = 0; i < FI_COUNT(prompt_signs); i++) {
        if (fi_span_skip_caseless(line, prompt_signs[i]))
            return true;
    }
    return false;
}

struct fi_span pasted_unwrap(struct fi_span line)
{
    while (strip_prompt_sign(&line) || strip_pair(&line))
        line = fi_span_trim(line);
    return line;
}

bool pasted_is_fence(struct fi_span line)
{
    return fi_span_skip_caseless(&line, "```") && memchr(line.text, ' ', line.length) == NULL;
}

/* Copies the line, with plain double quotes where a value has the typographic ones. */
static void straighten(struct fi_writer *out, struct fi_span line)
{
    const char *opening;

    while ((opening = find(line, "=\u201c")) != NULL) {
        struct fi_span value = {opening, (size_t)(line.text + line.length - opening)};

        fi_span_skip_caseless(&value, "=\u201c");
        const char *const closing = find(value, "\u201d");
        if (closing == NULL)
            break;
        fi_write_raw(out, line.text, (size_t)(opening - line.text));
        fi_write_raw(out, "=\"", 2);
        fi_write_raw(out, value.text, (size_t)(closing - value.text));
        fi_write_raw(out, "\"", 1);
        line = (struct fi_span){closing, (size_t)(value.text + value.length - closing)};
        fi_span_skip_caseless(&line, "\u201d");
    }
    fi_write_raw(out, line.text, line.length);
}

/* Slack writes a link as <TARGET|TEXT>, and Markdown as [TEXT](TARGET). The text is what was sent.
 */
static struct fi_span link_text(struct fi_span value)
{
    struct fi_span head;

    while (strip_pair(&value))
        continue;
    struct fi_span rest = value;
    if (fi_span_skip_caseless(&rest, "[") && fi_span_split(&rest, ']', &head) &&
        fi_span_skip_caseless(&rest, "("))
        return head;
    rest = value;
    return fi_span_split(&rest, '|', &head) ? rest : value;
}

bool pasted_rp_id_is_mangled(const char *rp_id)
{
    for (const struct pair *pair = pairs; pair < pairs + FI_COUNT(pairs); pair++) {
        if (strstr(rp_id, pair->open) != NULL || strstr(rp_id, pair->close) != NULL)
            return true;
    }
    return strstr(rp_id, "](") != NULL || strchr(rp_id, '|') != NULL ||
           strcmp(rp_id, FI_RP_ID "/") == 0;
}

bool pasted_parse(struct fi_credential *credential, struct fi_span line, struct fi_fault *fault)
{
    char straight[2 * FI_CREDENTIAL_LINE_SIZE];
    char rp_id[FI_RP_ID_MAX + 1];
    struct fi_writer out = fi_writer_over(straight, sizeof straight);

    if (!fi_credential_parse(credential, line, fault)) {
        straighten(&out, line);
        if (out.failed || fault->reason != FI_BAD_INPUT ||
            !fi_credential_parse(credential, (struct fi_span){straight, out.length}, fault))
            return false;
    }
    if (!pasted_rp_id_is_mangled(credential->rp_id))
        return true;
    if (fi_span_copy(link_text(fi_span_of(credential->rp_id)), rp_id, sizeof rp_id) &&
        !pasted_rp_id_is_mangled(rp_id))
        return fi_credential_set_rp_id(credential, fi_span_of(rp_id), fault);
    return fi_failf(fault, FI_BAD_INPUT,
                    "rp=%s was changed on its way here, so no key would answer to it; copy the "
                    "line again as plain text",
                    fi_shown(credential->rp_id).text);
}
