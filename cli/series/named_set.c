#include "named_set.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef hn_status set_maker(named_set *made, const set_options *o, hn_names names, hn_error *error);

static hn_status simplex(named_set *made, const set_options *o, hn_names names, hn_error *error) {
    return hn_set_simplex(&made->set, names.count, error);
}

static hn_status ball(named_set *made, const set_options *o, hn_names names, hn_error *error) {
    return hn_set_ball(&made->set, names.count, o->radius, NULL, error);
}

static hn_status box(named_set *made, const set_options *o, hn_names names, hn_error *error) {
    if (o->lower > o->upper) {
        return HN_FAIL(error, HN_BAD_OPTION, "--lower is %g, but must be at most --upper, %g",
                       o->lower, o->upper);
    }
    double *bounds = calloc(2 * names.count, sizeof *bounds);
    if (!bounds) return HN_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < 2 * names.count; i++) bounds[i] = i < names.count ? o->lower : o->upper;
    hn_status status = hn_set_box(&made->set, names.count, bounds, bounds + names.count, error);
    free(bounds);
    return status;
}

static hn_status l1_ball(named_set *made, const set_options *o, hn_names names, hn_error *error) {
    return hn_set_l1_ball(&made->set, names.count, o->radius, error);
}

static hn_status top_k(named_set *made, const set_options *o, hn_names names, hn_error *error) {
    hn_status status = hn_set_top_k(&made->set, names.count, o->k, error);
    return status == HN_BAD_VALUE ? HN_FAIL(error, HN_BAD_OPTION, "%s", error->message) : status;
}

static hn_status ranking(named_set *made, const set_options *o, hn_names names, hn_error *error) {
    return hn_set_ranking(&made->set, names.count, error);
}

typedef struct {
    const char *name;
    set_maker *make;
    set_words words;
    const char *takes[4]; /* its options */
    bool needs_them;
} set_kind;

static const set_kind kinds[] = {
    {"simplex", simplex, {"action", "action", "weights"}},
    {"ball", ball, {"coordinate", "point", "point"}, {"radius"}},
    {"box", box, {"coordinate", "point", "point"}, {"lower", "upper"}},
    {"l1-ball", l1_ball, {"coordinate", "point", "point"}, {"radius"}},
    {"top-k", top_k, {"item", "choice", "items", true}, {"k"}, true},
    {"ranking", ranking, {"item", "ranking", "ranking", true}},
    {"assignment", named_set_assignment, {"pair", "assignment", "pairs", true}, {"rows"}},
    {"paths", named_set_paths, {"edge", "route", "route", true}, {"graph", "from", "to"}, true},
    {0},
};

static const char *kind_name(size_t index) { return kinds[index].name; }

#define OPTION(...) HN_FIELD(set_options, __VA_ARGS__)
static const hn_field fields[] = {
    OPTION(set, HN_TEXT, "what is chosen each round (default: simplex, weights that sum to 1)",
           .choice = kind_name),
    OPTION(k, HN_COUNT, "K: for top-k, how many items", .low = 1, .high = HN_MAX_DIM),
    OPTION(graph, HN_TEXT, "FILE: for paths, a table of edge,from,to; edges name columns"),
    OPTION(from, HN_TEXT, "NODE: where a route starts"),
    OPTION(to, HN_TEXT, "NODE: where it ends"),
    OPTION(rows, HN_COUNT,
           "for assignment, unless columns are named WORKER:TASK: they are a matrix of this many "
           "rows, written row by row (default: a square)",
           .low = 1, .high = HN_MAX_DIM),
    OPTION(radius, HN_REAL, "for ball and l1-ball (default: 1)", .low = HN_POSITIVE,
           .high = HN_MAX_EXTENT),
    OPTION(lower, HN_REAL, "for box, every coordinate's least value (default: 0)",
           .low = -HN_MAX_EXTENT, .high = HN_MAX_EXTENT),
    OPTION(upper, HN_REAL, "and its greatest (default: 1)", .low = -HN_MAX_EXTENT,
           .high = HN_MAX_EXTENT),
    {0},
};

const hn_field *set_option_fields(void) { return fields; }

static const set_kind *kind_of(const set_options *o) {
    const set_kind *kind = kinds;
    while (o->set && kind[1].name && strcmp(o->set, kind->name) != 0) kind++;
    return kind;
}

static bool takes(const set_kind *kind, const char *option) {
    for (const char *const *own = kind->takes; *own; own++) {
        if (strcmp(*own, option) == 0) return true;
    }
    return false;
}

hn_status set_options_settle(set_options *o, const args *a, hn_error *error) {
    const set_kind *kind = kind_of(o);
    for (const hn_field *field = fields + 1; field->name; field++) {
        bool given = args_given(a, field->name), taken = takes(kind, field->name);
        if (given && !taken) {
            const set_kind *owner = kinds;
            while (!takes(owner, field->name)) owner++;
            return HN_FAIL(error, HN_BAD_OPTION, "--%s goes with --set %s, not with %s",
                           field->name, owner->name, kind->name);
        }
        if (!given && taken && kind->needs_them) {
            return HN_FAIL(error, HN_BAD_OPTION, "--set %s needs --%s", kind->name, field->name);
        }
    }
    if (!args_given(a, "radius")) o->radius = 1;
    if (!args_given(a, "upper")) o->upper = 1;
    return HN_OK;
}

/* As the user would type it. The graph's path is left out, since a file may move. */
static void describe(named_set *made, const set_kind *kind, const set_options *o) {
    char *text = made->description;
    size_t size = sizeof made->description;
    snprintf(text, size, "%s", kind->name);
    for (const char *const *name = kind->takes; *name; name++) {
        const hn_field *field = hn_field_find(fields, *name);
        const void *value = hn_field_in(field, o);
        size_t used = strlen(text);
        if (field->type == HN_REAL) {
            snprintf(text + used, size - used, " --%s %.15g", *name, *(const double *)value);
        } else if (field->type == HN_COUNT && hn_field_given(field, o)) {
            snprintf(text + used, size - used, " --%s %" PRIu64, *name, *(const uint64_t *)value);
        } else if (field->type == HN_TEXT && value != &o->graph) {
            snprintf(text + used, size - used, " --%s %.80s", *name, *(const char *const *)value);
        }
    }
}

hn_status named_set_make(named_set *made, const set_options *o, hn_names names, hn_error *error) {
    const set_kind *kind = kind_of(o);
    made->words = &kind->words;
    describe(made, kind, o);
    made->names = calloc(names.count, sizeof *made->names);
    if (!made->names) return HN_OUT_OF_MEMORY(error);
    memcpy(made->names, names.names, names.count * sizeof *made->names);
    return kind->make(made, o, names, error);
}

void named_set_free(named_set *made) {
    hn_set_free(made->set);
    free(made->names);
    free(made->texts.bytes);
    free(made->unused.bytes);
    *made = (named_set){0};
}
