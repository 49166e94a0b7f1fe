#include "pam_facein/web/courier/mailbox.h"

#include <ctype.h>
#include <string.h>

#define RECEIVED_MAX ((size_t)256 * 1024)

void mailbox_reopen(struct mailbox *mailbox)
{
    mailbox->length = 0;
    mailbox->spoilt = false;
}

static bool is_known(const struct mailbox *mailbox)
{
    for (size_t i = 0; i < mailbox->count; i++) {
        if (strcmp(mailbox->lines[i], mailbox->line) == 0)
            return true;
    }
    return false;
}

/* ntfy sends an empty line to keep the connection alive. */
static bool end_line(struct mailbox *mailbox)
{
    mailbox->line[mailbox->length] = '\0';
    if (mailbox->length > 0 && !mailbox->spoilt && !is_known(mailbox)) {
        if (mailbox->count == FI_COURIER_LINES_MAX)
            return false;
        memcpy(mailbox->lines[mailbox->count++], mailbox->line, sizeof mailbox->line);
        mailbox->deliver(mailbox->line);
    }
    mailbox_reopen(mailbox);
    return true;
}

bool mailbox_take(struct mailbox *mailbox, struct fi_span text)
{
    for (size_t i = 0; i < text.length; i++) {
        const char next = text.text[i];
        const bool is_base64 = isalnum((unsigned char)next) != 0 || next == '-' || next == '_';

        if (++mailbox->received > RECEIVED_MAX || (next == '\n' && !end_line(mailbox)))
            return false;
        if (is_base64 && mailbox->length + 1 < sizeof mailbox->line)
            mailbox->line[mailbox->length++] = next;
        else if (next != '\n')
            mailbox->spoilt = true;
    }
    return true;
}
