#include "common/formats/credential_line.h"

#include <string.h>

#include "common/base/clock.h"
#include "common/base/encoding.h"
#include "common/base/escape.h"
#include "common/formats/web_address.h"

#define REPORTS_MAX 20

static bool read_date(uint32_t *date, struct fi_span value, struct fi_fault *fault)
{
    return fi_date_parse(value, date) ||
           fi_failf(fault, FI_BAD_INPUT, "\"%s\" is not a date; write YYYY-MM-DD",
                    fi_shown_span(value).text);
}

static bool read_added(struct fi_credential *credential, struct fi_span value,
                       struct fi_fault *fault)
{
    return read_date(&credential->added, value, fault);
}

static bool read_expires(struct fi_credential *credential, struct fi_span value,
                         struct fi_fault *fault)
{
    return read_date(&credential->expires, value, fault);
}

static bool read_verify(struct fi_credential *credential, struct fi_span value,
                        struct fi_fault *fault)
{
    credential->always_verify = true;
    return fi_span_is_caseless(value, "always") ||
           fi_failf(fault, FI_BAD_INPUT, "verify= can only be \"always\"; fix it or leave it out");
}

static bool read_origin(struct fi_credential *credential, struct fi_span value,
                        struct fi_fault *fault)
{
    struct fi_web_address page;

    if (!fi_page_parse(&page, value, fault))
        return fi_fail_at(fault, "origin");
    memcpy(credential->origin, page.origin, sizeof credential->origin);
    return strcmp(page.url + strlen(page.origin), "/") == 0 ||
           fi_failf(fault, FI_BAD_INPUT, "origin= has no path; write origin=%s", page.origin);
}

static bool read_handle(struct fi_credential *credential, struct fi_span value,
                        struct fi_fault *fault)
{
    struct fi_writer handle = fi_writer_over(credential->handle, sizeof credential->handle);

    credential->resident = fi_span_is_caseless(value, "*");
    if (!credential->resident &&
        (!fi_base64_decode(&handle, value, FI_BASE64_PADDED) || handle.length == 0))
        return fi_failf(fault, FI_BAD_INPUT,
                        "handle= is not base64 of 1 to %d bytes; copy the line again",
                        FI_HANDLE_MAX);
    credential->handle_length = handle.length;
    return true;
}

static bool read_key(struct fi_credential *credential, struct fi_span value, struct fi_fault *fault)
{
    uint8_t bytes[FI_POINT_MAX];
    struct fi_writer key = fi_writer_over(bytes, sizeof bytes);

    if (!fi_base64_decode(&key, value, FI_BASE64_PADDED))
        return fi_failf(fault, FI_BAD_INPUT, "key= is not a key in base64; copy the line again");
    return fi_credential_set_key(credential, credential->suite,
                                 (struct fi_bytes){bytes, key.length}, fault);
}

static const struct field {
    const char *name;
    bool (*read)(struct fi_credential *credential, struct fi_span value, struct fi_fault *fault);
} fields[] = {
    {"label", fi_credential_set_label},
    {"added", read_added},
    {"expires", read_expires},
    {"verify", read_verify},
    {"rp", fi_credential_set_rp_id},
    {"origin", read_origin},
    {"handle", read_handle},
    {"key", read_key},
};

/* If the value is quoted, points it at its meaning, written to the buffer. */
static bool unquote(struct fi_span *value, struct fi_writer buffer)
{
    struct fi_span rest = *value;

    if (!fi_span_skip_caseless(&rest, "\""))
        return true;
    for (size_t i = 0; i < rest.length; i++) {
        if (rest.text[i] == '"') {
            *value = (struct fi_span){(const char *)buffer.data, buffer.length};
            return i + 1 == rest.length && !buffer.failed;
        }
        if (rest.text[i] == '\\' && i + 1 < rest.length)
            i++;
        fi_write_raw(&buffer, rest.text + i, 1);
    }
    return false;
}

static bool read_field(struct fi_credential *credential, struct fi_span word, uint32_t *seen,
                       struct fi_fault *fault)
{
    char unquoted[FI_CREDENTIAL_LINE_SIZE];
    struct fi_nearest nearest = {0};
    const bool has_value = fi_span_split(&word, '=', &nearest.typed);

    for (size_t i = 0; i < FI_COUNT(fields); i++) {
        if (!has_value || !fi_span_is_caseless(nearest.typed, fields[i].name))
            continue;
        if (*seen & 1U << i)
            return fi_failf(fault, FI_BAD_INPUT, "%s= appears twice; keep one", fields[i].name);
        if (!unquote(&word, fi_writer_over(unquoted, sizeof unquoted)))
            return fi_failf(fault, FI_BAD_INPUT, "%s= must end at its closing quote",
                            fields[i].name);
        *seen |= 1U << i;
        return fields[i].read(credential, word, fault);
    }
    for (size_t i = 0; i < FI_COUNT(fields); i++)
        fi_nearest_offer(&nearest, fields[i].name);
    return fi_failf(fault, FI_BAD_INPUT, "unknown field \"%s\"%s",
                    fi_shown_span(nearest.typed).text,
                    fi_nearest_advice(&nearest, "", "=VALUE", NULL).text);
}

static bool read_tag(struct fi_span word, struct fi_fault *fault)
{
    uint64_t version;

    if (fi_span_is_caseless(word, FI_CREDENTIAL_TAG))
        return true;
    if (memchr(word.text, '\0', word.length) != NULL)
        return fi_failf(fault, FI_BAD_INPUT, "this is not plain text; save the file as UTF-8");
    if (fi_span_skip_caseless(&word, "facein") && fi_span_number(word, UINT16_MAX, &version) &&
        version > 1)
        return fi_failf(fault, FI_BAD_INPUT, "a newer release wrote this line; upgrade FaceIn");
    return fi_failf(fault, FI_BAD_INPUT,
                    "a credential line starts with \"" FI_CREDENTIAL_TAG "\"; fix or delete it");
}

static bool check_passkey(const struct fi_credential *credential, struct fi_fault *fault)
{
    struct fi_web_address page;

    if (!fi_page_parse(&page, fi_span_of(credential->origin), fault))
        return false;
    if (credential->suite != &fi_es256)
        return fi_failf(fault, FI_BAD_INPUT, "a line with origin= must be of type es256");
    return strcmp(credential->rp_id, page.host) == 0 ||
           fi_failf(fault, FI_BAD_INPUT, "rp= must be the host of origin=; write rp=%s", page.host);
}

bool fi_credential_parse(struct fi_credential *credential, struct fi_span line,
                         struct fi_fault *fault)
{
    struct fi_span word;
    uint32_t seen = 0;

    memset(credential, 0, sizeof *credential);
    fi_span_word(&line, &word);
    if (!read_tag(word, fault))
        return false;
    fi_span_word(&line, &word);
    credential->suite = fi_suite_named(word);
    if (credential->suite == NULL)
        return fi_failf(fault, FI_BAD_INPUT, "unknown type \"%s\"; it must be es256 or eddsa",
                        fi_shown_span(word).text);

    /* The key comes last, so that a line cut short cannot lose a restriction and still count. */
    bool ends_in_key = false;
    while (fi_span_word(&line, &word) && word.text[0] != '#') {
        if (!read_field(credential, word, &seen, fault))
            return false;
        ends_in_key = fi_span_skip_caseless(&word, "key=");
    }
    if (!ends_in_key)
        return fi_failf(fault, FI_BAD_INPUT,
                        "key= must be the last field; put the others before it, or restore the "
                        "line if it was cut short");
    if (credential->rp_id[0] == '\0' || credential->label[0] == '\0')
        return fi_failf(fault, FI_BAD_INPUT, "%s= is missing; add it before key=",
                        credential->label[0] == '\0' ? "label" : "rp");
    return !fi_credential_is_web(credential) || check_passkey(credential, fault);
}

static bool append_text(char *line, const char *name, const char *value)
{
    char escaped[2 * FI_RP_ID_MAX + 1];

    fi_escape(escaped, sizeof escaped, fi_span_of(value), "");
    const char *const quote = strpbrk(escaped, " \\") != NULL ? "\"" : "";
    return fi_append(line, FI_CREDENTIAL_LINE_SIZE, " %s=%s%s%s", name, quote, escaped, quote);
}

static bool append_date(char *line, const char *name, uint32_t date)
{
    return date == 0 || append_text(line, name, fi_date_text(date).text);
}

static bool append_bytes(char *line, const char *name, struct fi_bytes bytes)
{
    return bytes.length == 0 ||
           (fi_append(line, FI_CREDENTIAL_LINE_SIZE, " %s=", name) &&
            fi_base64_append(line, FI_CREDENTIAL_LINE_SIZE, bytes, FI_BASE64_PADDED));
}

bool fi_credential_format(const struct fi_credential *credential,
                          char line[static FI_CREDENTIAL_LINE_SIZE])
{
    const struct fi_bytes handle = {credential->handle, credential->handle_length};
    const struct fi_bytes key = {credential->key.bytes, credential->suite->point_size};

    line[0] = '\0';
    return fi_append(line, FI_CREDENTIAL_LINE_SIZE, FI_CREDENTIAL_TAG " %s",
                     credential->suite->name) &&
           append_text(line, "label", credential->label) &&
           append_date(line, "added", credential->added) &&
           append_date(line, "expires", credential->expires) &&
           (!credential->always_verify || append_text(line, "verify", "always")) &&
           append_text(line, "rp", credential->rp_id) &&
           (!fi_credential_is_web(credential) || append_text(line, "origin", credential->origin)) &&
           (credential->resident ? append_text(line, "handle", "*")
                                 : append_bytes(line, "handle", handle)) &&
           append_bytes(line, "key", key);
}

void fi_damage_note(struct fi_damage *damage, const char *file, size_t line, struct fi_fault *cause)
{
    if (++damage->count > REPORTS_MAX || damage->report == NULL)
        return;
    fi_fail_at(cause, "%s:%zu", fi_shown(file).text, line);
    damage->report(damage->context, cause->message);
}

bool fi_credentials_parse(struct fi_credentials *list, struct fi_span text, const char *file,
                          struct fi_damage *damage, struct fi_fault *fault)
{
    struct fi_lines lines = fi_lines_over(text);
    struct fi_span line;

    while (fi_lines_next(&lines, &line)) {
        struct fi_credential credential;
        struct fi_fault cause;

        if (fi_credential_parse(&credential, line, &cause) &&
            fi_credentials_add(list, &credential, &cause))
            continue;
        if (cause.reason != FI_BAD_INPUT) {
            *fault = cause;
            return false;
        }
        fi_damage_note(damage, file, lines.number, &cause);
    }
    return true;
}
