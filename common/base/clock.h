/* Deadlines, in milliseconds on a clock that runs during suspend, and calendar dates in UTC. */
#ifndef FACEIN_BASE_CLOCK_H
#define FACEIN_BASE_CLOCK_H

#include "common/base/text.h"

/* If the clock cannot be read, every deadline has passed. */
int64_t fi_deadline_in(int64_t milliseconds);
/* Milliseconds left, from 0 to most: a timeout for poll. */
int fi_deadline_left(int64_t deadline, int most);
bool fi_deadline_passed(int64_t deadline);
void fi_pause(int milliseconds);

/* A date is the number YYYYMMDD, so that dates compare as numbers. 0 is no date. */
struct fi_date_text {
    char text[16];
};

/* If the clock cannot be read, the last possible date, on which everything has expired. */
uint32_t fi_date_today(void);
uint32_t fi_date_after(uint32_t date, uint16_t days);
/* YYYY-MM-DD, a day that exists, from 1970 on. */
FI_CHECKED bool fi_date_parse(struct fi_span text, uint32_t *date);
struct fi_date_text fi_date_text(uint32_t date);

#endif
