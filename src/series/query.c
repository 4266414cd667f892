/* What series of either kind can be asked. */
#include "series/series.h"

hn_names hn_series_names(const hn_series *s) {
    return (hn_names){hn_index_texts(&s->names), hn_series_width(s)};
}

size_t hn_series_column(const hn_series *s, size_t name) { return s->column_of[name]; }

size_t hn_series_joined(const hn_series *s) { return s->joined; }

uint64_t hn_series_reading(const hn_series *s) { return s->reading; }

void hn_series_set_reading(hn_series *s, uint64_t reading) { s->reading = reading; }

size_t hn_series_count(const hn_series *s) { return s->members.count; }

const char *hn_series_key(const hn_series *s, size_t index) {
    return hn_index_texts(&s->keys)[index];
}

/* With no series yet, the blank one stands for them all. */
static hn_member *members_of(const hn_series *s, size_t index, size_t *count) {
    *count = index < s->members.count || !s->members.count ? 1 : s->members.count;
    if (!s->members.count) return (hn_member *)&s->blank;
    return hn_member_at(s, index < s->members.count ? index : 0);
}

static int compare_keys(const void *a, const void *b) {
    return strcmp((*(hn_member *const *)a)->key, (*(hn_member *const *)b)->key);
}

hn_status hn_series_span(const hn_series *s, const hn_model_type *type, size_t index, hn_span *span,
                         hn_error *error) {
    HN_TRY(hn_series_require(s, type, error));
    if (index != HN_POOLED && index >= s->members.count) {
        return HN_FAIL(error, HN_BAD_VALUE, "there is no series %zu", index);
    }
    hn_member *first = members_of(s, index, &span->count);
    span->members = malloc(span->count * sizeof(hn_member *));
    if (!span->members) return HN_OUT_OF_MEMORY(error);
    for (size_t m = 0; m < span->count; m++) span->members[m] = first + m;
    qsort(span->members, span->count, sizeof(hn_member *), compare_keys);
    return HN_OK;
}

const hn_field *hn_row_count_fields(void) {
#define ROWS(name, help) HN_FIELD(hn_row_counts, name, HN_COUNT, help)
    static const hn_field fields[] = {
        ROWS(new_rows, "rows that this run has passed for good"),
        ROWS(pending_rows, "last rows that were forecast, and still wait for an outcome"),
        ROWS(seen_rows, "rows skipped, because an earlier run had passed them"),
        ROWS(late_rows, "rows not learned, because later rows were learned before they came"),
        ROWS(revised_rows, "rows not learned again, though their numbers have changed"),
        {0},
    };
    return fields;
}

hn_row_counts hn_series_rows(const hn_series *s, size_t index) {
    size_t count;
    hn_row_counts all = {0};
    for (const hn_member *member = members_of(s, index, &count); count--; member++) {
        hn_row_counts own = member->counts;
        /* More old rows than were ever passed: the rest have been filled in since. */
        uint64_t old = own.seen_rows + own.revised_rows;
        uint64_t extra = old > member->mark.passed_earlier ? old - member->mark.passed_earlier : 0;
        if (extra > own.seen_rows) extra = own.seen_rows;
        all.new_rows += own.new_rows;
        all.pending_rows += own.pending_rows;
        all.seen_rows += own.seen_rows - extra;
        all.late_rows += own.late_rows + extra;
        all.revised_rows += own.revised_rows;
    }
    return all;
}

hn_status hn_series_next(hn_series *s, size_t index, double *next, hn_error *error) {
    hn_span span;
    HN_TRY(hn_series_span(s, s->type, index, &span, error));
    size_t n = hn_series_width(s);
    double *own = calloc(n, sizeof(double) + sizeof(bool));
    hn_status status = own ? HN_OK : HN_OUT_OF_MEMORY(error);
    memset(next, 0, n * sizeof *next);
    for (size_t m = 0; own && m < span.count; m++) {
        s->type->next(s, span.members[m]->model, own, (bool *)(own + n));
        for (size_t i = 0; i < n; i++) next[i] += own[i] / (double)span.count;
    }
    free(own);
    free(span.members);
    return status;
}
