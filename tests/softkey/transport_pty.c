/* A raw pseudo-terminal, whose slave is a character device that can stand in for hidraw. */
#include <err.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "transport.h"

/* The terminal holds 4095 bytes, and a report split by that limit would shift all later ones. */
enum {
    QUEUE_LIMIT = 4096 - 4 * REPORT_SIZE
};

static int master, slave;

static int attach(void)
{
    struct termios raw = {.c_cflag = CREAD};
    cfmakeraw(&raw);
    cfsetspeed(&raw, B38400);
    raw.c_cc[VMIN] = REPORT_SIZE;
    if (openpty(&master, &slave, NULL, &raw, NULL) != 0)
        err(1, "openpty");
    /* Own the terminal, or a session leader that opens the node would acquire it. */
    signal(SIGHUP, SIG_IGN);
    setsid();
    if (ioctl(slave, TIOCSCTTY, 0) != 0)
        err(1, "TIOCSCTTY");
    puts(ttyname(slave));
    return master;
}

static bool receive(uint8_t report[REPORT_SIZE])
{
    /* The host puts a report number before each report. */
    static uint8_t numbered[1 + REPORT_SIZE];
    static size_t filled;
    ssize_t count = read(master, numbered + filled, sizeof numbered - filled);
    if (count <= 0)
        err(1, "read");
    filled += (size_t)count;
    if (filled < sizeof numbered)
        return false;
    filled = 0;
    memcpy(report, numbered + 1, REPORT_SIZE);
    return true;
}

static void discard_unread(void)
{
    tcflush(slave, TCIFLUSH);
}

static void send_report(const uint8_t report[REPORT_SIZE])
{
    int unread = 0;
    if (ioctl(slave, FIONREAD, &unread) == 0 && unread >= QUEUE_LIMIT)
        discard_unread();
    if (write(master, report, REPORT_SIZE) != REPORT_SIZE)
        err(1, "write");
}

const struct transport pty_transport = {"pty", attach, receive, send_report, discard_unread};
