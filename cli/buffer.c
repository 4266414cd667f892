#include "buffer.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

hn_status buffer_reserve(buffer *b, size_t extra, hn_error *error) {
    if (extra < b->capacity - b->size) return HN_OK;
    if (extra > SIZE_MAX / 2 - b->size) return HN_OUT_OF_MEMORY(error);
    const size_t capacity = b->size + (b->size / 2) + extra + 1;
    char *bytes = realloc(b->bytes, capacity);
    if (!bytes) return HN_OUT_OF_MEMORY(error);
    b->bytes = bytes;
    b->capacity = capacity;
    return HN_OK;
}

hn_status buffer_append(buffer *b, const void *bytes, size_t size, hn_error *error) {
    HN_TRY(buffer_reserve(b, size, error));
    if (size) memcpy(b->bytes + b->size, bytes, size);
    b->size += size;
    b->bytes[b->size] = '\0';
    return HN_OK;
}
