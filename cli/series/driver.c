#include "driver.h"

#include "summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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
    if (status == HN_OK) status = driver_stream(d, error);
    if (status == HN_OK) status = conclude(d, error);
    outputs_close(&d->files);
    state_file_close(&d->state);
    hn_report_free(d->report);
    hn_series_free(d->series);
    table_close(d->table);
    batch_free(&d->batch);
    driver_forget_pending(d);
    free(d->pending.bytes);
    free(d->indices.bytes);
    json_decref(d->spellings);
    free(d->scratch);
    free((void *)d->columns.names);
    return status;
}
