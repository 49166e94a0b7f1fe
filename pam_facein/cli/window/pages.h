/* Laying a request out so that all of it is on the screen, whichever dialog shows it. */
#ifndef FACEIN_CLI_WINDOW_PAGES_H
#define FACEIN_CLI_WINDOW_PAGES_H

#include "common/base/text.h"

#define PAGE_SIZE_MAX 1000
#define PAGE_FOOTER_MAX 160

/* All of its text is printable. */
struct pages {
    char heading[128]; /* on every page */
    char lines[32 * 1024];
    size_t quoted; /* the bytes of the lines that quote what is approved */
    bool overflowed;
};

struct page {
    char text[PAGE_SIZE_MAX];
};

/*
 * Adds escaped text in short lines. Each line but the first starts with the margin, so that none
 * can pass for one of ours. A line that was cut inside a word ends in a backslash.
 */
void pages_add(struct pages *pages, const char *label, const char *margin, const char *text);
/* What has been added so far is the thing to approve, and what follows is about it. */
void pages_end_quotation(struct pages *pages);
/* If one page will not do, the first says who asks, and the quotation follows. */
void pages_end(struct pages *pages);
/* The heading and the first quoted line. */
struct page pages_summary(const struct pages *pages);
size_t pages_count(const struct pages *pages);
/* Pages count from 0. The footer may have up to PAGE_FOOTER_MAX bytes. */
struct page pages_get(const struct pages *pages, size_t number, const char *footer);

#endif
