/* The sets whose coordinates join two named things: a worker and a task, or two nodes. */
#include "named_set.h"

#include "table/cell.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Numbers labels, which match as column names do, in the order in which they appear. A JSON object
 * is a hash table. */
static hn_status number_of(json_t *labels, const char *label, size_t size, size_t *number,
                           hn_error *error) {
    char *folded = cell_fold(cell_trim((cell){label, size}));
    if (!folded) return HN_OUT_OF_MEMORY(error);
    const json_t *known = json_object_get(labels, folded);
    *number = known ? (size_t)json_integer_value(known) : json_object_size(labels);
    bool failed = !known && json_object_set_new_nocheck(labels, folded,
                                                        json_integer((json_int_t)*number)) != 0;
    free(folded);
    return failed ? HN_OUT_OF_MEMORY(error) : HN_OK;
}

/* ---- Assignments ---- */

static hn_status read_pair(json_t *workers, json_t *tasks, const char *name, size_t *worker,
                           size_t *task, hn_error *error) {
    size_t colon = strcspn(name, ":");
    HN_TRY(number_of(workers, name, colon, worker, error));
    return number_of(tasks, name + colon + 1, strlen(name + colon + 1), task, error);
}

static hn_status arrange_pairs(named_set *made, hn_names names, json_t *workers, json_t *tasks,
                               hn_error *error) {
    size_t worker, task;
    for (size_t i = 0; i < names.count; i++) {
        HN_TRY(read_pair(workers, tasks, names.names[i], &worker, &task, error));
    }
    size_t rows = json_object_size(workers), cols = json_object_size(tasks);
    if (rows * cols != names.count) {
        return HN_FAIL(error, HN_BAD_VALUE,
                       "the columns pair %zu names with %zu others, so there must be %zu, not %zu",
                       rows, cols, rows * cols, names.count);
    }
    for (size_t i = 0; i < names.count; i++) {
        HN_TRY(read_pair(workers, tasks, names.names[i], &worker, &task, error));
        made->names[worker * cols + task] = names.names[i];
    }
    return hn_set_assignment(&made->set, rows, cols, error);
}

hn_status named_set_assignment(named_set *made, const set_options *o, hn_names names,
                               hn_error *error) {
    size_t paired = 0;
    for (size_t i = 0; i < names.count; i++) paired += strchr(names.names[i], ':') != NULL;
    if (paired && !o->rows) {
        for (size_t i = 0; i < names.count; i++) {
            if (strchr(names.names[i], ':')) continue;
            return HN_FAIL(error, HN_BAD_VALUE, "the column \"%.80s\" is not named WORKER:TASK",
                           names.names[i]);
        }
        json_t *workers = json_object(), *tasks = json_object();
        hn_status status = arrange_pairs(made, names, workers, tasks, error);
        json_decref(workers);
        json_decref(tasks);
        return status;
    }
    size_t rows = o->rows ? o->rows : (size_t)sqrt((double)names.count), cols = names.count / rows;
    if (rows * cols != names.count || (!o->rows && rows != cols)) {
        return HN_FAIL(error, HN_BAD_OPTION,
                       "%zu columns do not make %s; name each WORKER:TASK, or give their --rows",
                       names.count, o->rows ? "that many rows" : "a square");
    }
    return hn_set_assignment(&made->set, rows, cols, error);
}

/* ---- Graphs ---- */

typedef struct {
    table *table;
    json_t *nodes;
    buffer edges;
} graph;

static hn_status read_edges(graph *g, buffer *names, hn_error *error) {
    enum { EDGE, FROM, TO, PARTS };
    static const char *const headers[PARTS] = {"edge", "from", "to"};
    size_t columns[PARTS];
    for (size_t i = 0; i < PARTS; i++) HN_TRY(table_find(g->table, headers[i], &columns[i], error));
    for (const table_row *row;;) {
        HN_TRY(table_next(g->table, &row, error));
        if (!row) return HN_OK;
        const char *cells[PARTS];
        for (size_t i = 0; i < PARTS; i++) {
            cells[i] = row->texts[columns[i]];
            if (*cells[i]) continue;
            hn_error_set(error, HN_BAD_VALUE, "the name is missing");
            return table_blame(g->table, row->line, columns[i], error);
        }
        hn_edge edge;
        HN_TRY(number_of(g->nodes, cells[FROM], strlen(cells[FROM]), &edge.from, error));
        HN_TRY(number_of(g->nodes, cells[TO], strlen(cells[TO]), &edge.to, error));
        HN_TRY(buffer_append(&g->edges, &edge, sizeof edge, error));
        HN_TRY(buffer_append(names, cells[EDGE], strlen(cells[EDGE]) + 1, error));
    }
}

static hn_status find_node(const graph *g, const char *option, const char *name, size_t *node,
                           hn_error *error) {
    size_t known = json_object_size(g->nodes);
    HN_TRY(number_of(g->nodes, name, strlen(name), node, error));
    if (*node < known) return HN_OK;
    return HN_FAIL(error, HN_BAD_OPTION, "--%s is \"%.80s\", but %s has no such node", option, name,
                   table_columns_of(g->table)->file);
}

enum { AFTER_SOURCE = 1, BEFORE_TARGET = 2 };

/* Marks with `side` the nodes that the source leads to, or that lead to the target. */
static hn_status mark_side(const graph *g, hn_edge ends, unsigned char side, unsigned char *sides,
                           hn_error *error) {
    const hn_edge *edges = (const void *)g->edges.bytes;
    size_t count = g->edges.size / sizeof *edges, nodes = json_object_size(g->nodes), waiting = 0;
    bool forward = side == AFTER_SOURCE;
    size_t *first = calloc(2 * nodes + count, sizeof *first); /* lists of edges, counted from 1 */
    if (!first) return HN_OUT_OF_MEMORY(error);
    size_t *stack = first + nodes, *next = stack + nodes;
    for (size_t e = 0; e < count; e++) {
        size_t *list = &first[forward ? edges[e].from : edges[e].to];
        next[e] = *list;
        *list = e + 1;
    }
    first[forward ? ends.to : ends.from] = 0; /* a route stops there */
    sides[stack[waiting++] = forward ? ends.from : ends.to] |= side;
    while (waiting) {
        for (size_t e = first[stack[--waiting]]; e; e = next[e - 1]) {
            size_t node = forward ? edges[e - 1].to : edges[e - 1].from;
            if (!(sides[node] & side)) sides[stack[waiting++] = node] |= side;
        }
    }
    free(first);
    return HN_OK;
}

/* A misspelt node leaves its edge stranded. The way back along a two-way road is not listed. */
static hn_status list_unused(const graph *g, hn_edge ends, named_set *made, hn_error *error) {
    const hn_edge *edges = (const void *)g->edges.bytes;
    unsigned char *sides = calloc(json_object_size(g->nodes), 1);
    if (!sides) return HN_OUT_OF_MEMORY(error);
    hn_status status = mark_side(g, ends, AFTER_SOURCE, sides, error);
    if (status == HN_OK) status = mark_side(g, ends, BEFORE_TARGET, sides, error);
    for (size_t e = 0; status == HN_OK && e < hn_set_dim(made->set); e++) {
        if ((sides[edges[e].from] & AFTER_SOURCE) && (sides[edges[e].to] & BEFORE_TARGET)) continue;
        status = buffer_append(&made->unused, &made->names[e], sizeof *made->names, error);
    }
    free(sides);
    return status;
}

static hn_status build_paths(graph *g, named_set *made, const set_options *o, hn_error *error) {
    HN_TRY(table_open_text(&g->table, o->graph, &(table_options){.encoding = o->encoding}, error));
    HN_TRY(read_edges(g, &made->texts, error));
    size_t source, target, count = g->edges.size / sizeof(hn_edge);
    HN_TRY(find_node(g, "from", o->from, &source, error));
    HN_TRY(find_node(g, "to", o->to, &target, error));
    hn_status status =
        hn_set_paths(&made->set, count, (const void *)g->edges.bytes, source, target, error);
    if (status == HN_BAD_VALUE) {
        return HN_FAIL(error, status, "%s, from %.80s to %.80s: %s",
                       table_columns_of(g->table)->file, o->from, o->to,
                       error->message + error->cause);
    }
    HN_TRY(status);
    free(made->names);
    made->names = calloc(hn_set_dim(made->set), sizeof *made->names);
    if (!made->names) return HN_OUT_OF_MEMORY(error);
    const char *name = made->texts.bytes;
    for (size_t i = 0; i < count; i++, name += strlen(name) + 1) made->names[i] = name;
    return list_unused(g, (hn_edge){source, target}, made, error);
}

hn_status named_set_paths(named_set *made, const set_options *o, hn_names names, hn_error *error) {
    graph g = {.nodes = json_object()};
    hn_status status = build_paths(&g, made, o, error);
    table_close(g.table);
    json_decref(g.nodes);
    free(g.edges.bytes);
    return status;
}
