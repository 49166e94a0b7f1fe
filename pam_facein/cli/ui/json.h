#ifndef FACEIN_CLI_UI_JSON_H
#define FACEIN_CLI_UI_JSON_H

/* Prints a JSON string, or null for NULL. Bytes that are not UTF-8 become U+FFFD. */
void json_print_string(const char *text);
/* Prints the separator, then "name": and the string. */
void json_member(const char *separator, const char *name, const char *text);

#endif
