#include "common/base/clock.h"

#include <poll.h>
#include <stdio.h>
#include <time.h>

#define LAST_DATE 99991231U

static bool read_clock(int64_t *milliseconds)
{
    struct timespec now;
    if (clock_gettime(CLOCK_BOOTTIME, &now) != 0)
        return false;
    *milliseconds = (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
    return true;
}

int64_t fi_deadline_in(int64_t milliseconds)
{
    int64_t now;
    return read_clock(&now) ? now + milliseconds : 0;
}

int fi_deadline_left(int64_t deadline, int most)
{
    int64_t now;
    if (!read_clock(&now) || now >= deadline)
        return 0;
    return deadline - now < most ? (int)(deadline - now) : most;
}

bool fi_deadline_passed(int64_t deadline)
{
    return fi_deadline_left(deadline, 1) == 0;
}

void fi_pause(int milliseconds)
{
    poll(NULL, 0, milliseconds);
}

uint32_t fi_date_today(void)
{
    const time_t now = time(NULL);
    struct tm day;
    if (now < 0 || gmtime_r(&now, &day) == NULL || day.tm_year > 9999 - 1900)
        return LAST_DATE;
    return (uint32_t)((day.tm_year + 1900) * 10000 + (day.tm_mon + 1) * 100 + day.tm_mday);
}

static uint64_t days_in_month(uint64_t year, uint64_t month)
{
    static const uint8_t days[] = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    const bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return month == 2 && leap ? 29 : days[month];
}

uint32_t fi_date_after(uint32_t date, uint16_t days)
{
    for (; days > 0; days--) {
        if (date % 100 < days_in_month(date / 10000, date / 100 % 100))
            date++;
        else
            date = date % 10000 == 1231 ? date + 10000 - 1130 : date - date % 100 + 101;
    }
    return date;
}

bool fi_date_parse(struct fi_span text, uint32_t *date)
{
    struct fi_span year_text, month_text;
    uint64_t year, month, day;

    if (!fi_span_split(&text, '-', &year_text) || !fi_span_split(&text, '-', &month_text) ||
        year_text.length != 4 || month_text.length != 2 || text.length != 2 ||
        !fi_span_number(year_text, 9999, &year) || !fi_span_number(month_text, 12, &month) ||
        !fi_span_number(text, days_in_month(year, month), &day) || year < 1970 || day == 0)
        return false;
    *date = (uint32_t)(year * 10000 + month * 100 + day);
    return true;
}

struct fi_date_text fi_date_text(uint32_t date)
{
    struct fi_date_text out;
    snprintf(out.text, sizeof out.text, "%04u-%02u-%02u", date / 10000, date / 100 % 100,
             date % 100);
    return out;
}
