/* The losses of one run, round by round, and the regret of what was paid against them. */
#ifndef HN_SIMULATE_WORLD_H
#define HN_SIMULATE_WORLD_H

#include "base/sum.h"
#include "simulate/game.h"

/* The bowl's gradient is at most this long: twice a gradual adversary's first cost, so that the
 * best point of a ball is inside it. */
#define HN_BOWL_SLOPE 2.0

typedef struct {
    const hn_game *game;
    hn_turn turn;
    double scale, shift; /* from the adversary's entries to the cost's */
    double *cost, *totals;
    double *point, *spare; /* for the player */
    hn_sum paid;
} hn_world;

/* D after the first round, in which a gradual adversary's cost has length 1. */
double hn_first_deviation(hn_bowl bowl);

hn_status hn_world_open(hn_world *world, const hn_game *game, uint64_t seed, hn_error *error);
void hn_world_close(hn_world *world);

/* Has the adversary choose that round's cost. Rounds come in order, from 0. */
void hn_world_advance(hn_world *world, uint64_t round, const double *decision);

/* This round's loss at a point, and its gradient there unless that is NULL. */
double hn_world_loss(const hn_world *world, const double *point, double *gradient);

/* What was paid, less the total loss of the best fixed point. It overwrites the player's arrays. */
hn_status hn_world_regret(hn_world *world, double *regret, hn_error *error);

/* Goes through every round of an adversary that does not react, to learn the losses' constants, and
 * then returns to the start. */
hn_status hn_world_survey(hn_world *world, hn_run *run, hn_losses *losses, hn_error *error);

#endif
