/*
 * What the courier is told and what it reports, in lines on its standard input and output.
 * It is told one line for each field of the errand. At the end of its input it marks the request as
 * closed, and goes.
 */
#ifndef FACEIN_WEB_COURIER_WIRE_H
#define FACEIN_WEB_COURIER_WIRE_H

#include "common/base/paths.h"
#include "common/web/link.h"

#define FI_COURIER_ACCOUNT "facein-courier"
#define FI_COURIER_PATH FI_LIBEXEC_DIRECTORY "/facein-courier"
#define FI_QR_PATH FI_LIBEXEC_DIRECTORY "/facein-qr"

#define FI_COURIER_TAG "facein-errand1"
#define FI_COURIER_ERRAND_MAX 8192
#define FI_COURIER_LINES_MAX 16
#define FI_COURIER_REACH_MS 5000
#define FI_COURIER_CLOSE_MS 3000

enum fi_errand_field {
    FI_ERRAND_TAG,
    FI_ERRAND_SECONDS,
    FI_ERRAND_RELAY,
    FI_ERRAND_REQUEST_TOPIC,
    FI_ERRAND_REPLY_TOPIC,
    FI_ERRAND_REQUEST,
    FI_ERRAND_NOTICE_TOPIC, /* this and the next two are empty if there is no notification */
    FI_ERRAND_NOTICE_LINK,
    FI_ERRAND_NOTICE_TEXT,
    FI_ERRAND_FIELDS
};

/* The first byte of a report; the rest is its text. */
enum fi_report {
    FI_REPORT_POSTED = 'P',
    FI_REPORT_NOT_NOTIFIED = 'N', /* with the cause */
    FI_REPORT_LINE = 'L',         /* of the reply topic */
    FI_REPORT_TIME_UP = 'T',
    FI_REPORT_FAILED = 'F', /* with the cause */
};

/* facein-qr gets one packet with a link, and answers with one that holds its picture. */
#define FI_QR_PICTURE_SIZE 8192

#endif
