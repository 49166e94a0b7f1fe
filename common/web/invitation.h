/* The message that shows a link to a person. */
#ifndef FACEIN_WEB_INVITATION_H
#define FACEIN_WEB_INVITATION_H

#include "common/web/courier_wire.h"

struct fi_web_invitation {
    char text[FI_QR_PICTURE_SIZE + 512];
};

/* A heading of under 250 bytes, a QR code if one is wanted and can be drawn, and last the link. */
void fi_web_invite(struct fi_web_invitation *invitation, const char *heading, const char *link,
                   bool with_qr);

#endif
