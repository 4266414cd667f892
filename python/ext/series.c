/* Series of combiners. A handle lives within one call of `combine`, so no thread shares it. */
#include "binding.h"

static void free_series(void *series) { hn_series_free(series); }

static const kind series_kind = {"series", free_series};

static void drop_memory(void *pointer) { PyMem_Free(*(void **)pointer); }
#define SCOPED __attribute__((cleanup(drop_memory)))

static const char *read_text(PyObject *value) {
    const char *text;
    return PyArg_Parse(value, "s", &text) ? text : NULL;
}

/* The texts live as long as the tuple. */
static const char **read_texts(PyObject *tuple, size_t count) {
    const char **texts = PyMem_Calloc(count, sizeof *texts);
    if (!texts) PyErr_NoMemory();
    for (size_t i = 0; texts && i < count; i++) {
        PyObject *item = PyTuple_GetItem(tuple, (Py_ssize_t)i);
        if (item && (texts[i] = read_text(item))) continue;
        PyMem_Free(texts);
        return NULL;
    }
    return texts;
}

static const hn_field running_fields[] = {
    HN_FIELD(hn_series_options, append, HN_FLAG, ""),
    HN_FIELD(hn_series_options, hindsight, HN_FLAG, ""),
    HN_FIELD(hn_series_options, threads, HN_COUNT, "", .low = 1, .high = HN_MAX_THREADS),
    {0},
};

/* (saved bytes or None, series options, columns, target, prior, combiner options) */
FUNCTION(series_open, 6) {
    char *saved = NULL;
    Py_ssize_t size = 0;
    if (args[0] != Py_None && PyBytes_AsStringAndSize(args[0], &saved, &size) != 0) return NULL;
    hn_series_options running = {0};
    hn_combiner_options options = {0};
    if (!read_options(args[1], running_fields, &running)) return NULL;
    if (!read_options(args[5], hn_combiner_option_fields(), &options)) return NULL;
    OWNED prior = read_array(args[4], "prior", 1, 1, (size_t)PyTuple_Size(args[2]));
    SCOPED const char **names = prior ? read_texts(args[2], entries(prior)) : NULL;
    const char *target = names ? read_text(args[3]) : NULL;
    if (!target) return NULL;
    hn_names columns = {names, entries(prior)};
    const double *weights = doubles(prior);
    hn_series *series;
    call c;
    if (!begin_call(&c, NULL, (size_t)size)) return NULL;
    hn_status status =
        hn_series_open(&series, HN_COMBINERS, &running, saved, (size_t)size, &c.error);
    if (status == HN_OK) {
        status = hn_series_start_combiners(series, columns, target, weights, &options, &c.error);
    }
    if (end_call(&c, status)) return new_handle(&series_kind, series);
    hn_series_free(series);
    return NULL;
}

FUNCTION(series_find, 2) {
    hn_series *series = handle_object(args[0], &series_kind);
    const char *key = series ? read_text(args[1]) : NULL;
    size_t index;
    hn_error error;
    if (!key || !succeeded(hn_series_find(series, key, &index, &error), &error)) return NULL;
    return PyLong_FromSize_t(index);
}

static PyObject *read_integers(PyObject *value, int type, size_t count) {
    OWNED array = PyArray_FROM_OTF(value, type, NPY_ARRAY_IN_ARRAY);
    if (!array || entries(array) == count) return Py_XNewRef(array);
    return PyErr_Format(PyExc_ValueError, "expected %zu entries, one for each row", count);
}

static void *integers(PyObject *array) {
    return array ? PyArray_DATA((PyArrayObject *)array) : NULL;
}

static size_t column_count(const hn_series *series) {
    size_t count = 0;
    for (size_t i = 0; i < hn_series_names(series).count; i++) {
        count += hn_series_column(series, i) != HN_NOWHERE;
    }
    return count;
}

/* (series, indices, times or None, forecasts, outcomes) gives (forecast, weights). A bad value
 * raises ValueError(cause, row, column or -1), for the caller to name the place. */
FUNCTION(series_feed, 5) {
    hn_series *series = handle_object(args[0], &series_kind);
    OWNED values = series ? read_array(args[3], "forecasts", 2, 2, column_count(series)) : NULL;
    if (!values) return NULL;
    size_t count = extent(values, 0);
    OWNED outcomes = read_array(args[4], "y", 1, 1, count);
    OWNED indices = outcomes ? read_integers(args[1], NPY_INTP, count) : NULL;
    OWNED times = indices && args[2] != Py_None ? read_integers(args[2], NPY_INT64, count) : NULL;
    OWNED forecast = PyErr_Occurred() ? NULL : new_vector(count);
    OWNED weights = forecast ? new_matrix(count, extent(values, 1)) : NULL;
    if (!weights) return NULL;
    hn_rows rows = {.count = count,
                    .series = integers(indices),
                    .times = integers(times),
                    .values = doubles(values),
                    .outcomes = doubles(outcomes),
                    .decisions = doubles(weights),
                    .forecasts = doubles(forecast)};
    call c;
    if (!begin_call(&c, args[0], 200 * entries(values))) return NULL;
    hn_status status = hn_series_feed(series, &rows, &c.error);
    if (!end_call(&c, status == HN_BAD_VALUE ? HN_OK : status)) return NULL;
    if (status == HN_OK) return PyTuple_Pack(2, forecast, weights);
    OWNED place = Py_BuildValue("snn", c.error.message + c.error.cause, (Py_ssize_t)c.error.row,
                                (Py_ssize_t)c.error.column);
    if (place) PyErr_SetObject(PyExc_ValueError, place);
    return NULL;
}

/* Gives ([(name, its column or -1), ...], how many joined, the keys). */
FUNCTION(series_labels, 1) {
    const hn_series *series = handle_object(args[0], &series_kind);
    if (!series) return NULL;
    hn_names all = hn_series_names(series);
    OWNED names = PyList_New(0);
    OWNED keys = names ? PyList_New(0) : NULL;
    for (size_t i = 0; keys && i < all.count; i++) {
        OWNED name = Py_BuildValue("sn", all.names[i], (Py_ssize_t)hn_series_column(series, i));
        if (!name || PyList_Append(names, name) != 0) return NULL;
    }
    for (size_t i = 0; keys && i < hn_series_count(series); i++) {
        OWNED key = PyUnicode_FromString(hn_series_key(series, i));
        if (!key || PyList_Append(keys, key) != 0) return NULL;
    }
    return keys ? Py_BuildValue("OnO", names, (Py_ssize_t)hn_series_joined(series), keys) : NULL;
}

static bool read_index(PyObject *value, uint64_t *index) {
    *index = HN_POOLED;
    return value == Py_None || read_count(value, "index", index);
}

/* (series, index or None) gives (summary, row counts, best or -1, forecasters, next weights). */
FUNCTION(series_summary, 2) {
    hn_series *series = handle_object(args[0], &series_kind);
    uint64_t index;
    if (!series || !read_index(args[1], &index)) return NULL;
    size_t count = hn_series_names(series).count;
    SCOPED hn_forecaster_summary *each = PyMem_Calloc(count, sizeof *each);
    OWNED weights = each ? new_vector(count) : PyErr_NoMemory();
    OWNED forecasters = weights ? PyList_New(0) : NULL;
    hn_combiner_summary all;
    hn_error error;
    if (!forecasters ||
        !succeeded(hn_series_summarize(series, index, &all, each, &error), &error) ||
        !succeeded(hn_series_next(series, index, doubles(weights), &error), &error)) {
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        OWNED own = write_record(hn_forecaster_summary_fields(), &each[i]);
        if (!own || PyList_Append(forecasters, own) != 0) return NULL;
    }
    hn_row_counts rows = hn_series_rows(series, index);
    OWNED totals = write_record(hn_combiner_summary_fields(), &all);
    OWNED counts = totals ? write_record(hn_row_count_fields(), &rows) : NULL;
    if (!counts) return NULL;
    return Py_BuildValue("OOnOO", totals, counts, (Py_ssize_t)all.best, forecasters, weights);
}

/* (series, index or None) gives (weights, loss). */
FUNCTION(series_best_mix, 2) {
    hn_series *series = handle_object(args[0], &series_kind);
    uint64_t index;
    if (!series || !read_index(args[1], &index)) return NULL;
    OWNED weights = new_vector(hn_series_names(series).count);
    double loss, *out = doubles(weights);
    call c;
    if (!weights || !begin_call(&c, args[0], LONG_CALL)) return NULL;
    hn_status status = hn_series_best_mix(series, index, out, &loss, &c.error);
    return end_call(&c, status) ? Py_BuildValue("Od", weights, loss) : NULL;
}

FUNCTION(series_save, 1) {
    hn_series *series = handle_object(args[0], &series_kind);
    hn_bytes saved;
    call c;
    if (!series || !begin_call(&c, args[0], 0)) return NULL;
    return end_call(&c, hn_series_save(series, &saved, &c.error)) ? take_bytes(&saved) : NULL;
}

PyMethodDef series_functions[] = {
    ENTRY(series_open),    ENTRY(series_find),     ENTRY(series_feed), ENTRY(series_labels),
    ENTRY(series_summary), ENTRY(series_best_mix), ENTRY(series_save), {0}};
