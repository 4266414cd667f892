#include "binding.h"

#include <string.h>

/* `method` is a tuple of its name in the results, the library's name for it, and its options. */
static bool read_player(PyObject *method, hn_player *player) {
    const char *label, *name;
    PyObject *keywords;
    const hn_field *fields;
    void *options;
    hn_error error;
    if (!PyArg_ParseTuple(method, "ssO!", &label, &name, &PyDict_Type, &keywords) ||
        !succeeded(hn_player_start(player, name, &fields, &options, &error), &error)) {
        return false;
    }
    size_t length = strnlen(label, sizeof player->name - 1);
    while ((label[length] & 0xC0) == 0x80) length--; /* a long name is cut between characters */
    memcpy(player->name, label, length);
    return read_options(keywords, fields, options);
}

static bool read_players(PyObject *methods, hn_player *players, size_t *count) {
    Py_ssize_t size = PyList_Size(methods);
    if (size > HN_MAX_PLAYERS) {
        PyErr_Format(PyExc_ValueError, "there are %zd methods, but the most is %d", size,
                     HN_MAX_PLAYERS);
        return false;
    }
    for (Py_ssize_t i = 0; i < size; i++) {
        if (!read_player(PyList_GetItem(methods, i), &players[i])) return false;
    }
    *count = (size_t)size;
    return size >= 0;
}

static PyObject *write_records(const hn_field *table, const void *records, size_t size,
                               size_t count) {
    OWNED list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++) {
        OWNED record = write_record(table, (const char *)records + i * size);
        if (!record || PyList_Append(list, record) != 0) return NULL;
    }
    return Py_XNewRef(list);
}

static bool append_bytes(void *array, const char *bytes, size_t size) {
    Py_ssize_t used = PyByteArray_Size(array);
    if (PyByteArray_Resize(array, used + (Py_ssize_t)size) != 0) return false;
    memcpy(PyByteArray_AsString(array) + used, bytes, size);
    return true;
}

/* Each chart as an SVG image, and then the whole report. */
static PyObject *draw(const hn_simulation *simulation) {
    size_t charts = hn_simulation_outcome(simulation)->chart_count;
    OWNED list = PyList_New(0);
    for (size_t i = 0; list && i <= charts; i++) {
        OWNED text = PyByteArray_FromStringAndSize("", 0);
        if (!text) return NULL;
        hn_sink sink = {append_bytes, text};
        hn_error error;
        hn_status status = i < charts ? hn_simulation_svg(simulation, i, sink, &error)
                                      : hn_simulation_report(simulation, sink, &error);
        if (!succeeded(status, &error) || PyList_Append(list, text) != 0) return NULL;
    }
    return Py_XNewRef(list);
}

static PyObject *write_results(const hn_simulation *simulation) {
    const hn_outcome *o = hn_simulation_outcome(simulation);
    OWNED summary = write_record(hn_outcome_fields(), o);
    if (!summary) return NULL;
    OWNED measurements = write_records(hn_measurement_fields(), o->measurements,
                                       sizeof *o->measurements, o->measurement_count);
    if (!measurements) return NULL;
    OWNED findings =
        write_records(hn_finding_fields(), o->findings, sizeof *o->findings, o->finding_count);
    OWNED drawings = findings ? draw(simulation) : NULL;
    return drawings ? PyTuple_Pack(4, summary, measurements, findings, drawings) : NULL;
}

FUNCTION(simulate, 3) {
    hn_player players[HN_MAX_PLAYERS];
    hn_simulation_options options = {.players = players};
    if (!read_options(args[0], hn_simulation_option_fields(), &options)) return NULL;
    if (args[1] != Py_None && !(options.space = handle_object(args[1], &set_kind))) return NULL;
    if (!read_players(args[2], players, &options.player_count)) return NULL;
    hn_simulation *simulation;
    call c;
    if (!begin_call(&c, NULL, LONG_CALL)) return NULL;
    hn_status status = hn_simulate(&simulation, &options, &c.error);
    PyObject *results = end_call(&c, status) ? write_results(simulation) : NULL;
    hn_simulation_free(simulation);
    return results;
}

PyMethodDef simulate_functions[] = {ENTRY(simulate), {0}};
