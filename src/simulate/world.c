/* The bowl is slope * R * (|x - centre| / R)^p / p, for the set's radius R and p = 2 or 4. */
#include "simulate/world.h"

#include "base/field.h"

#include <stdlib.h>

enum { ARRAYS = 5 }; /* in one allocation, which starts at `cost` */

const char *hn_bowl_name(size_t index) {
    static const char *const names[] = {"linear", "convex", "strongly-convex"};
    return index < HN_LENGTH(names) ? names[index] : NULL;
}

double hn_first_deviation(hn_bowl bowl) {
    return bowl ? (1 + HN_BOWL_SLOPE) * (1 + HN_BOWL_SLOPE) : 1;
}

hn_status hn_world_open(hn_world *world, const hn_game *game, uint64_t seed, hn_error *error) {
    size_t n = game->set->dim;
    double *arrays = calloc(ARRAYS * n, sizeof *arrays);
    if (!arrays) return HN_OUT_OF_MEMORY(error);
    *world = (hn_world){.game = game,
                        .turn = {n, 0, game->rounds, {seed}, .memory = arrays + n},
                        .cost = arrays,
                        .totals = arrays + 2 * n,
                        .point = arrays + 3 * n,
                        .spare = arrays + 4 * n};
    bool gradual = game->adversary->gradual;
    if (gradual) {
        double later = game->deviation - hn_first_deviation(game->bowl);
        world->turn.step = sqrt(later / (double)(game->rounds - 1));
    }
    /* Theorem 11 and the deviation measure a cost by its length, and Theorem 8 by its entries. */
    world->scale = gradual || game->set->type == &hn_ball_type ? 1 / sqrt((double)n) : 1;
    world->shift = game->set->relaxed ? 2 : 0; /* such a set needs costs that are not negative */
    return HN_OK;
}

void hn_world_close(hn_world *world) { free(world->cost); }

void hn_world_advance(hn_world *world, uint64_t round, const double *decision) {
    hn_turn *turn = &world->turn;
    turn->round = round;
    turn->random = (hn_random){.seed = turn->random.seed, .round = round};
    turn->decision = decision;
    world->game->adversary->choose(turn, world->cost);
    for (size_t i = 0; i < turn->dim; i++) {
        world->cost[i] = world->scale * (world->cost[i] + world->shift);
        world->totals[i] += world->cost[i];
    }
}

/* The bowl's height at a point. Its gradient there is `pull` times the offset from the centre. */
static double bowl_at(const hn_game *game, const double *point, double *pull) {
    const hn_set *set = game->set;
    *pull = 0;
    if (!game->bowl) return 0;
    double squares = 0;
    for (size_t i = 0; i < set->dim; i++) {
        squares += (point[i] - set->center[i]) * (point[i] - set->center[i]);
    }
    bool quartic = game->bowl == HN_QUARTIC_BOWL;
    *pull = HN_BOWL_SLOPE / set->radius * (quartic ? squares / (set->radius * set->radius) : 1);
    return *pull * squares / (quartic ? 4 : 2);
}

double hn_world_loss(const hn_world *world, const double *point, double *gradient) {
    const hn_set *set = world->game->set;
    double pull, height = bowl_at(world->game, point, &pull);
    for (size_t i = 0; gradient && i < set->dim; i++) {
        gradient[i] = world->cost[i] + pull * (point[i] - set->center[i]);
    }
    return hn_kernel->dot(world->cost, point, set->dim) + height;
}

/* The best point is the projection of centre - mean cost / pull, for the pull at that very point.
 * A greater trial pull gives a nearer point and so a lesser true one, which bisection can use. */
static hn_status find_best_in_bowl(hn_world *world, hn_error *error) {
    const hn_game *game = world->game;
    double high = HN_BOWL_SLOPE / game->set->radius, low = 1e-30 * high;
    for (int halving = 0; halving < 60; halving++) {
        double trial = sqrt(low) * sqrt(high), pull;
        hn_kernel->blend(world->spare, 1, game->set->center, -1 / (trial * (double)game->rounds),
                         world->totals, game->set->dim);
        HN_TRY(hn_set_project(game->set, world->spare, world->point, error));
        bowl_at(game, world->point, &pull);
        *(pull > trial ? &low : &high) = trial;
    }
    return HN_OK;
}

hn_status hn_world_regret(hn_world *world, double *regret, hn_error *error) {
    const hn_game *game = world->game;
    size_t n = game->set->dim;
    hn_kernel->blend(world->spare, -1, world->totals, 0, world->totals, n);
    HN_TRY(game->bowl ? find_best_in_bowl(world, error)
                      : hn_set_argmax(game->set, world->spare, world->point, error));
    double pull, best = hn_kernel->dot(world->totals, world->point, n);
    best += (double)game->rounds * bowl_at(game, world->point, &pull);
    *regret = hn_sum_value(world->paid) - best;
    return HN_OK;
}

hn_status hn_world_survey(hn_world *world, hn_run *run, hn_losses *losses, hn_error *error) {
    const hn_game *game = world->game;
    size_t n = game->set->dim;
    double *last = world->point, *change = world->spare, deviation = 0, longest = 0;
    double slope = game->bowl ? HN_BOWL_SLOPE : 0;
    for (uint64_t round = 0; round < game->rounds; round++) {
        HN_TRY(hn_run_poll(run, round, n, error));
        hn_world_advance(world, round, NULL);
        hn_kernel->blend(change, 1, world->cost, -1, last, n);
        memcpy(last, world->cost, n * sizeof *last);
        double squares = hn_kernel->dot(change, change, n);
        /* The bowl appears in the first round, and never changes. */
        deviation += round == 0 ? pow(sqrt(squares) + slope, 2) : squares;
        longest = fmax(longest, hn_kernel->dot(last, last, n));
    }
    memset(world->cost, 0, ARRAYS * n * sizeof *world->cost);
    double curvature = game->bowl ? slope / game->set->radius : 0;
    bool quartic = game->bowl == HN_QUARTIC_BOWL;
    *losses = (hn_losses){.deviation = deviation,
                          .lipschitz = sqrt(longest) + slope,
                          .smoothness = quartic ? 3 * curvature : curvature,
                          .strong_convexity = quartic ? 0 : curvature};
    return HN_OK;
}
