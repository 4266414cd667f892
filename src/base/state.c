/* The envelope of a saved object: a header, the fields, and a checksum of both. */
#include "base/state.h"

#include "base/hash.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define MAGIC "HANNAN\r\n"
enum { FORMAT_VERSION = 1, CHECKSUM_SIZE = 8 };

typedef struct {
    char magic[8];
    uint64_t version, size;
    char kind[16];
} header;

void hn_bytes_free(hn_bytes *bytes) {
    if (!bytes) return;
    free(bytes->data);
    *bytes = (hn_bytes){0};
}

static hn_visitor write_fields(const hn_stored_type *type, const void *self, hn_bytes bytes,
                               hn_error *error) {
    hn_visitor v = {.mode = HN_SAVING, .bytes = bytes, .at = sizeof(header), .error = error};
    type->settings((void *)self, &v);
    type->state((void *)self, &v);
    return v;
}

hn_status hn_save(const hn_stored_type *type, const void *self, hn_bytes *saved, hn_error *error) {
    *saved = (hn_bytes){0};
    hn_visitor measured = write_fields(type, self, *saved, error);
    HN_TRY(measured.status);
    hn_bytes bytes = {.size = measured.at + CHECKSUM_SIZE};
    bytes.data = malloc(bytes.size);
    if (!bytes.data) return HN_OUT_OF_MEMORY(error);
    header head = {.magic = MAGIC, .version = FORMAT_VERSION, .size = bytes.size};
    snprintf(head.kind, sizeof head.kind, "%s", type->kind);
    memcpy(bytes.data, &head, sizeof head);
    hn_status status = write_fields(type, self, bytes, error).status;
    if (status != HN_OK) {
        free(bytes.data);
        return status;
    }
    uint64_t checksum = hn_hash(0, bytes.data, measured.at);
    memcpy(bytes.data + measured.at, &checksum, CHECKSUM_SIZE);
    *saved = bytes;
    return HN_OK;
}

static hn_status check_envelope(const char *kind, const unsigned char *data, size_t size,
                                hn_error *error) {
    header head;
    if (size && memcmp(data, MAGIC, size < sizeof head.magic ? size : sizeof head.magic) != 0) {
        return HN_FAIL(error, HN_BAD_STATE, "this is not a hannan state");
    }
    if (size < sizeof head + CHECKSUM_SIZE) {
        return HN_FAIL(error, HN_BAD_STATE, "the state is cut short: it has %zu bytes", size);
    }
    memcpy(&head, data, sizeof head);
    if (head.version != FORMAT_VERSION) {
        return HN_FAIL(error, HN_BAD_STATE,
                       "the state has format version %" PRIu64 ", but hannan %s reads version %d: "
                       "it is from a newer release, or damaged",
                       head.version, hn_version(), FORMAT_VERSION);
    }
    if (head.size != size) {
        return HN_FAIL(error, HN_BAD_STATE, "the state is damaged: it has %zu bytes of %" PRIu64,
                       size, head.size);
    }
    uint64_t checksum = hn_hash(0, data, size - CHECKSUM_SIZE);
    if (memcmp(&checksum, data + size - CHECKSUM_SIZE, CHECKSUM_SIZE) != 0) {
        return HN_FAIL(error, HN_BAD_STATE, "the state is damaged: its checksum does not match");
    }
    if (strncmp(head.kind, kind, sizeof head.kind) != 0) {
        return HN_FAIL(error, HN_BAD_STATE, "the state is of the kind \"%.16s\", not \"%s\"",
                       head.kind, kind);
    }
    return HN_OK;
}

hn_status hn_load(const hn_stored_type *type, void *self, const void *data, size_t size,
                  hn_error *error) {
    HN_TRY(check_envelope(type->kind, data, size, error));
    hn_visitor v = {.mode = HN_LOADING,
                    .bytes = {(unsigned char *)data, size - CHECKSUM_SIZE},
                    .at = sizeof(header),
                    .error = error};
    type->settings(self, &v);
    HN_TRY(v.status);
    HN_TRY(type->start(self, error));
    type->state(self, &v);
    hn_visit_require(&v, "end", v.at == v.bytes.size);
    return v.status;
}
