#include "driver.h"

#include "summary.h"
#include "terminal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Finished rows ---- */

static buffer *pending_of(const driver *d, size_t index) {
    return index < d->pending.size / sizeof(buffer) ? (buffer *)(void *)d->pending.bytes + index
                                                    : NULL;
}

const pending_row *driver_pending(const driver *d, size_t index, size_t *count) {
    const buffer *rows = pending_of(d, index);
    *count = rows ? rows->size / sizeof(pending_row) : 0;
    return rows ? (const void *)rows->bytes : NULL;
}

static void forget_pending(driver *d) {
    for (size_t i = 0; pending_of(d, i); i++) free(pending_of(d, i)->bytes);
    d->pending.size = 0;
}

static hn_status track_pending(driver *d, const finished_row *row, hn_error *error) {
    while (!pending_of(d, row->series)) {
        HN_TRY(buffer_append(&d->pending, &(buffer){0}, sizeof(buffer), error));
    }
    buffer *rows = pending_of(d, row->series);
    if (!isnan(row->outcome)) rows->size = 0;
    if (!isnan(row->outcome) || rows->size == PENDING_KEPT * sizeof(pending_row)) return HN_OK;
    pending_row added = {.forecast = row->forecast};
    snprintf(added.time, sizeof added.time, "%s", row->time ? row->time : "");
    return buffer_append(rows, &added, sizeof added, error);
}

static void write_labels(output *out, const char *time, const char *key) {
    if (time) output_text(out, time);
    if (key) output_text(out, key);
}

/* Every row that was played passes here, in the table's order. */
static hn_status finish_row(driver *d, const finished_row *row, hn_error *error) {
    if (d->decisions) {
        write_labels(d->decisions, row->time, row->key);
        output_numbers(d->decisions, row->decision, d->columns.count);
        HN_TRY(output_end_row(d->decisions, error));
    }
    if (d->forecasts) {
        write_labels(d->forecasts, row->time, row->key);
        output_numbers(d->forecasts, (double[]){row->outcome, row->forecast}, 2);
        HN_TRY(output_end_row(d->forecasts, error));
    }
    return d->target ? track_pending(d, row, error) : HN_OK;
}

/* ---- Reading and feeding ---- */

static hn_status blame_feed(const driver *d, hn_error *error) {
    const batch *b = &d->batch;
    if (error->status == HN_BAD_OPTION) {
        return HN_FAIL(error, HN_BAD_VALUE,
                       "%s: %s; give --prices to convert them, or --relatives if they are not",
                       table_columns_of(d->table)->file, error->message + error->cause);
    }
    if (error->row >= b->count) return error->status;
    size_t column = error->column < b->width ? batch_column(b, error->column) : HN_NOWHERE;
    if (column == HN_NOWHERE && strstr(error->message, "outcome")) column = b->target;
    return table_blame(d->table, b->lines[error->row], column, error);
}

static hn_status feed_batch(driver *d, hn_error *error) {
    batch *b = &d->batch;
    const table_columns *columns = table_columns_of(d->table);
    hn_rows rows = {.count = b->count,
                    .series = b->series,
                    .times = d->common.state && columns->time ? b->times : NULL,
                    .values = b->values,
                    .outcomes = b->outcomes,
                    .fates = b->fates,
                    .decisions = b->decisions,
                    .forecasts = b->forecasts};
    const int64_t *times = columns->time ? b->times : NULL;
    hn_status status = d->report ? hn_report_feed(d->report, &rows, times, error)
                                 : hn_series_feed(d->series, &rows, error);
    if (status != HN_OK) return blame_feed(d, error);
    for (size_t i = 0; i < b->count; i++) {
        if (!d->first_line[b->fates[i]]) d->first_line[b->fates[i]] = b->lines[i];
        if (b->fates[i] != HN_ROW_PLAYED) continue;
        finished_row row = {.time = columns->time ? b->time_texts.bytes + b->time_offsets[i] : NULL,
                            .key = columns->series ? hn_series_key(d->series, b->series[i]) : NULL,
                            .series = b->series[i],
                            .values = b->values + i * b->width,
                            .decision = b->decisions + i * b->width,
                            .outcome = b->outcomes[i],
                            .forecast = b->forecasts[i]};
        HN_TRY(finish_row(d, &row, error));
    }
    batch_clear(b);
    return HN_OK;
}

static hn_status write_headers(driver *d, hn_error *error) {
    const table_columns *columns = table_columns_of(d->table);
    write_labels(d->decisions, columns->time, columns->series);
    output_texts(d->decisions, d->columns.names, d->columns.count);
    HN_TRY(output_end_row(d->decisions, error));
    write_labels(d->forecasts, columns->time, columns->series);
    output_texts(d->forecasts, (const char *[]){d->target, "forecast"}, 2);
    return output_end_row(d->forecasts, error);
}

/* Starts from the state, and forgets any rows so far. */
static hn_status begin_pass(driver *d, hn_error *error) {
    hn_report_free(d->report);
    d->report = NULL;
    hn_series_free(d->series);
    forget_pending(d);
    batch_clear(&d->batch);
    d->indices.size = 0;
    memset(d->first_line, 0, sizeof d->first_line);
    const void *saved = !d->state.exists ? NULL : d->state.data ? d->state.data : "";
    hn_status status =
        hn_series_open(&d->series, d->job->kind, &d->options, saved, d->state.size, error);
    if (status == HN_OK) status = d->job->start(d, error);
    if (status == HN_BAD_STATE) return state_file_blame(&d->state, error);
    HN_TRY(status);
    size_t only;
    if (!table_columns_of(d->table)->series) HN_TRY(hn_series_find(d->series, "", &only, error));
    if (d->page) HN_TRY(hn_report_new(&d->report, d->series, error));
    return write_headers(d, error);
}

static hn_status take_row(driver *d, const table_row *row, hn_error *error) {
    if (row->restart) {
        HN_TRY(outputs_restart(&d->files, error));
        HN_TRY(begin_pass(d, error));
    }
    if (row->series * sizeof(size_t) == d->indices.size) {
        size_t index;
        HN_TRY(hn_series_find(d->series, row->series_key ? row->series_key : "", &index, error));
        HN_TRY(buffer_append(&d->indices, &index, sizeof index, error));
    }
    HN_TRY(batch_add(&d->batch, row, ((size_t *)(void *)d->indices.bytes)[row->series], error));
    return d->batch.count == d->batch.capacity ? feed_batch(d, error) : HN_OK;
}

static hn_status feed_table(driver *d, hn_error *error) {
    HN_TRY(begin_pass(d, error));
    for (const table_row *row;;) {
        HN_TRY(table_next(d->table, &row, error));
        if (!row) return feed_batch(d, error);
        HN_TRY(take_row(d, row, error));
        if (progress_due()) progress_show(table_progress(d->table), "row %zu", row->line);
    }
}

/* ---- The run ---- */

static bool has_name(const char *const *names, size_t count, const char *name) {
    while (count && strcasecmp(names[count - 1], name) != 0) count--;
    return count > 0;
}

/* Forecasting tools name the series in a column unique_id. Its series must not run together. */
static hn_status open_by_default_key(driver *d, hn_error *error) {
    static const char key[] = "unique_id";
    HN_TRY(table_open(&d->table, d->path, &d->reading, error));
    const table_columns *c = table_columns_of(d->table);
    bool left_out = d->reading.ignore && strcasestr(d->reading.ignore, key);
    bool found = has_name(c->names, c->count, key) || has_name(c->ignored, c->ignored_count, key);
    if (d->reading.by || left_out || !found) return HN_OK;
    if (strcmp(d->path, "-") == 0 ||
        isnan(table_progress(d->table))) { /* a pipe cannot be opened again */
        return HN_FAIL(error, HN_BAD_OPTION, "%s has a column %s; give --by %s, or --ignore %s",
                       c->file, key, key, key);
    }
    table_close(d->table);
    d->reading.by = key;
    return table_open(&d->table, d->path, &d->reading, error);
}

static hn_status open_table(driver *d, hn_error *error) {
    HN_TRY(open_by_default_key(d, error));
    const table_columns *columns = table_columns_of(d->table);
    if (d->common.state && !columns->time && !d->common.append) {
        return HN_FAIL(error, HN_BAD_OPTION,
                       "--state needs a time column to recognise the rows it has seen, and %s has "
                       "none; name one with --time, or give --append if all rows are new",
                       columns->file);
    }
    size_t target = HN_NOWHERE;
    if (d->target && table_find(d->table, d->target, &target, error) != HN_OK) {
        return HN_FAIL(error, error->status, "%s; name the outcome's column with --target",
                       error->message);
    }
    if (d->target) d->target = columns->names[target];
    if (d->target && columns->count == 1) {
        return HN_FAIL(error, HN_BAD_VALUE, "%s has no column of forecasts beside \"%.80s\"",
                       columns->file, d->target);
    }
    HN_TRY(batch_open(&d->batch, columns->count, target, error));
    const char **names = calloc(d->batch.width, sizeof *names);
    if (!names) return HN_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < d->batch.width; i++)
        names[i] = columns->names[batch_column(&d->batch, i)];
    d->columns = (hn_names){names, d->batch.width};
    return HN_OK;
}

static hn_status open_files(driver *d, hn_error *error) {
    if (d->common.append && !d->common.state) {
        return HN_FAIL(error, HN_BAD_OPTION, "--append goes with --state");
    }
    d->options.append = d->common.append;
    outputs_protect(&d->files, d->path);
    outputs_protect(&d->files, d->other_input);
    outputs_protect_state(&d->files, d->common.state);
    HN_TRY(open_table(d, error));
    output **rows = d->target ? &d->forecasts : &d->decisions;
    HN_TRY(outputs_open(&d->files, d->common.output, rows, error));
    if (d->target) HN_TRY(outputs_open(&d->files, d->weights_out, &d->decisions, error));
    HN_TRY(outputs_open(&d->files, d->common.report, &d->page, error));
    if (!outputs_can_restart(&d->files)) HN_TRY(table_check_order(d->table, error));
    return d->common.state ? state_file_open(&d->state, d->common.state, error) : HN_OK;
}

/* Outputs go first: a run that dies between the two is then simply run again. */
static hn_status commit(driver *d, hn_error *error) {
    if (d->report) {
        report_title title = report_title_of(d->target ? "combine" : "learn", d->path);
        HN_TRY(hn_report_write(d->report, title.text, output_sink(d->page), error));
    }
    hn_bytes saved = {0};
    if (d->common.state) HN_TRY(hn_series_save(d->series, &saved, error));
    hn_status status = outputs_commit(&d->files, error);
    if (status == HN_OK && saved.data) status = state_file_commit(&d->state, &saved, error);
    hn_bytes_free(&saved);
    return status;
}

/* The summary is composed before anything is committed, since composing it can fail. */
static hn_status conclude(driver *d, hn_error *error) {
    char *text = NULL;
    size_t size = 0;
    d->scratch = calloc(2 * hn_series_names(d->series).count, sizeof(double));
    FILE *stream = d->scratch ? open_memstream(&text, &size) : NULL;
    if (!stream) return HN_OUT_OF_MEMORY(error);
    hn_status status = summary_write(d, stream, error);
    if (fclose(stream) != 0 && status == HN_OK) status = HN_OUT_OF_MEMORY(error);
    if (status == HN_OK) status = commit(d, error);
    if (status == HN_OK) fwrite(text, 1, size, outputs_summary_stream(&d->files));
    free(text);
    return status;
}

hn_status driver_run(driver *d, hn_error *error) {
    hn_status status = open_files(d, error);
    if (status == HN_OK) status = feed_table(d, error);
    if (status == HN_OK) status = conclude(d, error);
    outputs_close(&d->files);
    state_file_close(&d->state);
    hn_report_free(d->report);
    hn_series_free(d->series);
    table_close(d->table);
    batch_free(&d->batch);
    forget_pending(d);
    free(d->pending.bytes);
    free(d->indices.bytes);
    free(d->scratch);
    free((void *)d->columns.names);
    return status;
}
