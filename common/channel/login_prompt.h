/* The words around a challenge on route ssh, which 'facein ssh' reads as well as the person. */
#ifndef FACEIN_CHANNEL_LOGIN_PROMPT_H
#define FACEIN_CHANNEL_LOGIN_PROMPT_H

#define FI_LOGIN_PROMPT "To log in with your security key run 'facein ssh'; Enter skips ["
/* This text precedes the prompt where skipping can only fail. */
#define FI_LOGIN_KEY_REQUIRED "A password is not enough here. "

#endif
