#include "table.h"

#include "date.h"
#include "date_order.h"
#include "sorted.h"

#include <stdlib.h>
#include <string.h>

struct table {
    records records;
    layout layout;
    series_list series;
    table_row row;
    double *numbers;
    char time_text[TIME_TEXT_SIZE];
    size_t total_line; /* of the last row read, if it is labelled as a total */

    const char **texts; /* only in a table of text */
    buffer text_store;

    bool is_sorted;
    sorted_rows sorted;
    size_t sorted_next;
};

static const char *date_order_name(size_t index) {
    static const char *const names[DATE_ORDERS + 1] = {"dmy", "mdy", "ymd", NULL};
    return names[index];
}

const hn_field *table_option_fields(void) {
    static const hn_field fields[] = {
        HN_FIELD(table_options, time, HN_TEXT,
                 "COLUMN: the column of times (default: one named time, date, datetime, "
                 "timestamp or ds, or else a first column of dates)"),
        HN_FIELD(table_options, by, HN_TEXT, "COLUMN: learn each of its values as its own series"),
        HN_FIELD(table_options, match_case, HN_FLAG,
                 "with --by: keys such as aB and Ab are different series"),
        HN_FIELD(table_options, ignore, HN_TEXT,
                 "COLUMNS: leave these out, as in --ignore id,note"),
        HN_FIELD(table_options, encoding, HN_TEXT, "NAME: the file's encoding (default: UTF-8)"),
        HN_FIELD(table_options, separator, HN_TEXT,
                 "CHAR: what is between cells, such as , or tab"),
        HN_FIELD(table_options, decimal, HN_TEXT, "CHAR: the decimal mark, . or ,"),
        HN_FIELD(table_options, date_order, HN_TEXT, "how to read a date such as 01/02/03",
                 .choice = date_order_name),
        HN_FIELD(table_options, header, HN_TEXT, "ROW: the row of column names, or none"),
        {0},
    };
    return fields;
}

/* ---- Opening ---- */

static hn_status settle(table *t, const char *path, table_options options, bool all_text,
                        hn_error *error) {
    layout *l = &t->layout;
    HN_TRY(hn_fields_check(table_option_fields(), &options, error));
    HN_TRY(records_open(&t->records, path, options.encoding, error));
    HN_TRY(layout_settle(l, &t->records, &options, all_text, error));
    t->sorted.width = l->columns.count;
    if (all_text) t->row.texts = t->texts = calloc(l->columns.count, sizeof *t->texts);
    if (!all_text) t->numbers = calloc(l->columns.count, sizeof *t->numbers);
    if (!t->texts && !t->numbers) return HN_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < DATE_ORDERS; i++)
        if (options.date_order == date_order_name(i)) l->date_orders = 1U << i;
    if (!l->dated || l->date_orders) return records_stream(&t->records, error);
    return date_order_settle(&t->records, l->time, &l->date_orders, &l->order_shown, error);
}

static hn_status open_table(const char *path, table_options options, bool all_text, table **out,
                            hn_error *error) {
    table *t = calloc(1, sizeof *t);
    if (!t) return HN_OUT_OF_MEMORY(error);
    const hn_status status = settle(t, path, options, all_text, error);
    if (status != HN_OK) table_close(t);
    *out = status == HN_OK ? t : NULL;
    return status;
}

hn_status table_open(table **t, const char *path, const table_options *options, hn_error *error) {
    return open_table(path, *options, false, t, error);
}

hn_status table_open_text(table **t, const char *path, const table_options *options,
                          hn_error *error) {
    return open_table(path, (table_options){.encoding = options->encoding}, true, t, error);
}

void table_close(table *t) {
    if (!t) return;
    records_close(&t->records);
    layout_free(&t->layout);
    series_free(&t->series);
    sorted_free(&t->sorted);
    free(t->numbers);
    free(t->texts);
    free(t->text_store.bytes);
    free(t);
}

const table_columns *table_columns_of(const table *t) { return &t->layout.columns; }

static int compare_sizes(const void *a, const void *b) {
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

hn_status table_find(const table *t, const char *name, size_t *column, hn_error *error) {
    const layout *l = &t->layout;
    size_t place = 0;
    HN_TRY(layout_find(l, cell_of(name), &place, error));
    const size_t *kept = bsearch(&place, l->kept, l->columns.count, sizeof place, compare_sizes);
    if (!kept)
        return HN_FAIL(error, HN_BAD_VALUE, "%s: the column \"%s\" %s", l->columns.file,
                       cell_show(cell_of(name)).text,
                       l->kinds[place] == COLUMN_IGNORED
                           ? "holds text, or is left out by --ignore"
                           : "is in use as the time, series or index");
    *column = (size_t)(kept - l->kept);
    return HN_OK;
}

hn_status table_refuse_text(const table *t, const char *name, hn_error *error) {
    const layout *l = &t->layout;
    size_t place = 0;
    const hn_status found = layout_find(l, cell_of(name), &place, error);
    if (found != HN_OK) return found == HN_BAD_VALUE ? HN_OK : found;
    if (!l->text_lines[place]) return HN_OK;
    hn_error_set(error, HN_BAD_VALUE,
                 "this is not a number; correct it, or leave the column out with --ignore");
    return records_blame(&t->records, l->text_lines[place], l->header.names[place], error);
}

hn_status table_keep_date_order(table *t, uint64_t *kept, hn_error *error) {
    enum { SHOWN = ANY_DATE_ORDER + 1 };
    layout *l = &t->layout;
    const unsigned earlier = *kept & ANY_DATE_ORDER;
    if (l->date_orders & earlier) {
        l->date_orders = earlier;
        if (l->order_shown) *kept |= SHOWN;
        return HN_OK;
    }
    if (!l->dated || __builtin_popcount(l->date_orders) != 1) return HN_OK;
    if (earlier && !(l->order_shown && (*kept & SHOWN)))
        return HN_FAIL(error, HN_BAD_OPTION,
                       "%s: the date order is %s, but the state was made with %s; check "
                       "--date-order, or write the dates as in 2024-01-31",
                       l->columns.file, date_order_name((size_t)__builtin_ctz(l->date_orders)),
                       date_order_name((size_t)__builtin_ctz(earlier)));
    *kept = l->date_orders | (l->order_shown ? SHOWN : 0);
    return HN_OK;
}

/* ---- Rows in file order ---- */

static hn_status read_texts(table *t, hn_error *error) {
    const layout *l = &t->layout;
    t->text_store.size = 0;
    for (size_t i = 0; i < l->columns.count; i++) {
        const cell c = t->records.cells[l->kept[i]];
        HN_TRY(buffer_append(&t->text_store, c.text, strnlen(c.text, c.size), error));
        HN_TRY(buffer_append(&t->text_store, "", 1, error));
    }
    const char *text = t->text_store.bytes;
    for (size_t i = 0; i < l->columns.count; i++, text += strlen(text) + 1) t->texts[i] = text;
    return HN_OK;
}

static hn_status read_series(table *t, size_t *index, hn_error *error) {
    const records *r = &t->records;
    const char *name = t->layout.columns.series;
    const cell key = records_cell(r, t->layout.series);
    if (name && (!key.size || !*key.text)) return FAIL_ROW(r, name, error, "the series is missing");
    if (series_find(&t->series, key, index, error) == HN_OK) return HN_OK;
    return records_blame(r, r->line, name, error);
}

static hn_status fail_at_total(const table *t, hn_error *error) {
    hn_error_set(error, HN_BAD_VALUE, "this is a row of totals; delete it");
    return records_blame(&t->records, t->total_line, NULL, error);
}

/* Reads all but the row's numbers. At the end, its line is 0. */
static hn_status read_labels(table *t, read_row *row, hn_error *error) {
    records *r = &t->records;
    layout *l = &t->layout;
    *row = (read_row){.numbers = t->numbers, .time_text = l->columns.time ? t->time_text : NULL};
    HN_TRY(records_next(r, error));
    if (!r->count) return t->total_line ? fail_at_total(t, error) : HN_OK;
    row->line = r->line;
    t->total_line = !t->texts && row_is_total(l, r) ? r->line : 0;
    if (t->total_line && l->kinds[0] != COLUMN_IGNORED) return fail_at_total(t, error);
    HN_TRY(row_check_shape(l, r, error));
    if (l->columns.time) {
        HN_TRY(row_read_time(l, r, &row->time, t->time_text, error));
        t->total_line = 0; /* with a time of its own, it is a row like any other */
    }
    return read_series(t, &row->series, error);
}

static bool place_in_time(table *t, read_row *row) {
    return timeline_place(&series_at(&t->series, row->series)->timeline, row->time,
                          &row->time.value);
}

/* ---- Rows in time order ---- */

static hn_status sort_file(table *t, hn_error *error) {
    records *r = &t->records;
    if (!source_can_rewind(r->source))
        return FAIL_ROW(r, t->layout.columns.time, error,
                        "\"%s\" is earlier than the row before, and a pipe cannot be read again "
                        "to sort it; give a file, or sort the rows oldest first%s",
                        t->time_text, t->layout.columns.series ? "" : ", or name series with --by");
    HN_TRY(records_restart(r, error));
    for (read_row row;;) {
        HN_TRY(read_labels(t, &row, error));
        if (!row.line) break;
        HN_TRY(row_numbers(&t->layout, r, t->numbers, error));
        if (sorted_add(&t->sorted, &row, error) != HN_OK)
            return records_blame(r, r->line, NULL, error);
    }
    sorted_sort(&t->sorted, &t->series);
    t->is_sorted = true;
    return HN_OK;
}

hn_status table_check_order(table *t, hn_error *error) {
    if (!t->layout.columns.time || !source_can_rewind(t->records.source)) return HN_OK;
    for (read_row row;;) {
        HN_TRY(read_labels(t, &row, error));
        if (!row.line) break;
        if (!place_in_time(t, &row)) return sort_file(t, error);
    }
    series_rewind(&t->series);
    return records_restart(&t->records, error);
}

hn_status table_next(table *t, const table_row **out, hn_error *error) {
    read_row row = {0};
    *out = NULL;
    t->row.restart = false;
    if (!t->is_sorted) {
        HN_TRY(read_labels(t, &row, error));
        if (!row.line) return HN_OK;
        t->row.restart = !place_in_time(t, &row);
        if (t->row.restart) HN_TRY(sort_file(t, error));
    }
    if (t->is_sorted) {
        if (t->sorted_next == t->sorted.count) return HN_OK;
        row = sorted_row(&t->sorted, t->sorted_next++);
    } else {
        HN_TRY(t->texts ? read_texts(t, error)
                        : row_numbers(&t->layout, &t->records, t->numbers, error));
    }
    series *s = series_at(&t->series, row.series);
    if (!s->number) s->number = ++t->series.numbered;
    t->row.line = row.line;
    t->row.numbers = row.numbers;
    t->row.time = row.time.value;
    t->row.time_text = row.time_text;
    t->row.series = s->number - 1;
    t->row.series_key = t->layout.columns.series ? s->key : NULL;
    *out = &t->row;
    return HN_OK;
}

hn_status table_blame(const table *t, size_t line, size_t column, hn_error *error) {
    const table_columns *columns = &t->layout.columns;
    const char *name = column < columns->count ? columns->names[column] : NULL;
    return records_blame(&t->records, line, name, error);
}

double table_progress(const table *t) {
    if (t->is_sorted) return (double)t->sorted_next / (double)t->sorted.count;
    return source_progress(t->records.source);
}
