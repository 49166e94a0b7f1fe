/* The topic on which a user's phone listens for notifications; see facein-web(7). */
#ifndef FACEIN_WEB_NOTICE_TOPIC_H
#define FACEIN_WEB_NOTICE_TOPIC_H

#include "common/base/paths.h"
#include "common/web/link.h"

#define FI_NOTICE_DIRECTORY FI_ETC_DIRECTORY "/notify"
#define FI_NOTICE_TAG "facein-notify1"

FI_CHECKED bool fi_notice_topic_parse(struct fi_web_topic *topic, struct fi_span text);
/* The name must be fit for the registry. With no file, the topic is empty. */
FI_CHECKED bool fi_notice_topic_load(struct fi_web_topic *topic, const char *user,
                                     struct fi_fault *fault);

#endif
