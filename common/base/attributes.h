#ifndef FACEIN_BASE_ATTRIBUTES_H
#define FACEIN_BASE_ATTRIBUTES_H

#define FI_CHECKED __attribute__((warn_unused_result))
#define FI_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define FI_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#endif
