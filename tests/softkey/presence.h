/* The blinking light and the finger. */
#ifndef SOFTKEY_PRESENCE_H
#define SOFTKEY_PRESENCE_H

#include "ctap2.h"

/* CTAP2: blinks until touched, cancelled or timed out, keeping the channel alive meanwhile. */
enum status presence_await(void);
/* Waits in the same way while the key's own PIN is entered on its screen. */
enum status presence_await_unlocking(void);
/* U2F: starts or prolongs the blinking, and says whether a touch has come. */
bool presence_poll(void);
/* Ends U2F blinking that the host no longer polls. Returns whether the key still blinks. */
bool presence_expire(void);

#endif
