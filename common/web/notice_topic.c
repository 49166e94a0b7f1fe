#include "common/web/notice_topic.h"

#include <string.h>

#include "common/base/escape.h"
#include "common/system/trusted_file.h"

#define FILE_MAX 4096

bool fi_notice_topic_parse(struct fi_web_topic *topic, struct fi_span text)
{
    struct fi_lines lines = fi_lines_over(text);
    struct fi_span line, tag, name;
    uint8_t bytes[FI_WEB_TOPIC_BYTES];
    struct fi_writer decoded = fi_writer_over(bytes, sizeof bytes);

    *topic = (struct fi_web_topic){""};
    return fi_lines_next(&lines, &line) && fi_span_word(&line, &tag) &&
           fi_span_is_caseless(tag, FI_NOTICE_TAG) && fi_span_word(&line, &name) &&
           fi_span_is_exactly(fi_span_take(&name, 2), "fi") &&
           fi_base64_decode(&decoded, name, FI_BASE64_URL) && decoded.length == sizeof bytes &&
           fi_web_topic_of(topic, bytes);
}

bool fi_notice_topic_load(struct fi_web_topic *topic, const char *user, struct fi_fault *fault)
{
    struct fi_directory directory;
    struct fi_file file = {0};

    *topic = (struct fi_web_topic){""};
    const bool ok = fi_directory_open(&directory, FI_NOTICE_DIRECTORY, FI_ABSENT_IS_EMPTY, fault) &&
                    fi_trusted_read_in(&file, &directory, user, FILE_MAX, fault) &&
                    (file.text == NULL || fi_notice_topic_parse(topic, fi_file_span(&file)) ||
                     fi_failf(fault, FI_FILE_DAMAGED,
                              "%s/%s is damaged; remove it and run 'sudo facein enroll --notify'",
                              FI_NOTICE_DIRECTORY, fi_shown(user).text));
    fi_file_free(&file);
    fi_directory_close(&directory);
    return ok;
}
