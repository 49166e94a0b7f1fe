/* How to give an account a key, in steps that can be taken from where the reader is. */
#ifndef FACEIN_CLI_MACHINE_ENROL_ADVICE_H
#define FACEIN_CLI_MACHINE_ENROL_ADVICE_H

struct enrol_advice {
    char text[320];
};

/* Begins "run". The name is outside text, or a placeholder such as USER. */
struct enrol_advice enrol_advice(const char *user);

#endif
