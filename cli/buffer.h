/* Memory that grows. A zeroed buffer is empty; free its `bytes` when done. */
#ifndef HANNAN_CLI_BUFFER_H
#define HANNAN_CLI_BUFFER_H

#include <hannan/base.h>

#include <stddef.h>

typedef struct {
    char *bytes;
    size_t size, capacity;
} buffer;

/* Makes room for `extra` more bytes and a NUL. This may move `bytes`. */
hn_status buffer_reserve(buffer *b, size_t extra, hn_error *error);

/* Adds `size` bytes, and keeps a NUL after the last. */
hn_status buffer_append(buffer *b, const void *bytes, size_t size, hn_error *error);

#endif
