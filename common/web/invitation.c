/* The code is drawn by a program of its own, so that the courier need never learn the link. */
#include "common/web/invitation.h"

#include "common/system/child.h"

#define DRAW_MS 2000
#define GRACE_MS 300

static void draw(char picture[static FI_QR_PICTURE_SIZE], const char *link)
{
    struct fi_writer packet = fi_writer_over(picture, FI_QR_PICTURE_SIZE - 1);
    struct fi_child drawer;
    struct fi_fault ignored;

    const bool drawn = fi_child_spawn(&drawer, FI_QR_PATH, &ignored) &&
                       fi_packet_send(drawer.channel, fi_bytes_of(link)) &&
                       fi_packet_receive(drawer.channel, &packet, DRAW_MS) == FI_RECEIVED;
    picture[drawn ? packet.length : 0] = '\0';
    fi_child_end(&drawer, GRACE_MS);
}

void fi_web_invite(struct fi_web_invitation *invitation, const char *heading, const char *link,
                   bool with_qr)
{
    char picture[FI_QR_PICTURE_SIZE] = "";

    if (with_qr)
        draw(picture, link);
    invitation->text[0] = '\0';
    fi_append(invitation->text, sizeof invitation->text, "%s\n%s%s", heading, picture, link);
}
