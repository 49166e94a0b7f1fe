/* facein-qr: draws a link as a QR code in text, two modules to a character, for a dark terminal. */
#include <qrcodegen.h>
#include <stdio.h>
#include <sys/socket.h>

#include "common/system/child.h"
#include "common/web/courier_wire.h"

#define BORDER 2
#define VERSION_MAX 9 /* 230 bytes, in 57 columns */

/* Outside the symbol, every module is light. */
static bool draw(char picture[static FI_QR_PICTURE_SIZE], const uint8_t *symbol)
{
    static const char *const by_darkness[2][2] = {{"\u2588", "\u2580"}, {"\u2584", " "}};
    const int end = qrcodegen_getSize(symbol) + BORDER;
    bool fits = true;

    for (int y = -BORDER; y < end; y += 2) {
        for (int x = -BORDER; x < end; x++)
            fits = fits && fi_append(picture, FI_QR_PICTURE_SIZE, "%s",
                                     by_darkness[qrcodegen_getModule(symbol, x, y)]
                                                [qrcodegen_getModule(symbol, x, y + 1)]);
        fits = fits && fi_append(picture, FI_QR_PICTURE_SIZE, "\n");
    }
    return fits;
}

int main(void)
{
    char link[FI_WEB_LINK_SIZE] = "";
    char picture[FI_QR_PICTURE_SIZE] = "";
    uint8_t scratch[qrcodegen_BUFFER_LEN_FOR_VERSION(VERSION_MAX)];
    uint8_t symbol[sizeof scratch];

    if (recv(FI_CHANNEL_FD, link, sizeof link - 1, 0) <= 0) {
        fputs("facein-qr: this program is started by FaceIn, not by hand\n", stderr);
        return 2;
    }
    const bool sent =
        qrcodegen_encodeText(link, scratch, symbol, qrcodegen_Ecc_LOW, qrcodegen_VERSION_MIN,
                             VERSION_MAX, qrcodegen_Mask_AUTO, true) &&
        draw(picture, symbol) && fi_packet_send(FI_CHANNEL_FD, fi_bytes_of(picture));
    return sent ? 0 : 1;
}
