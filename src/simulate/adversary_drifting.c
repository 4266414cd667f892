/* A random walk that turns back at -2 and 2. */
#include "simulate/adversary.h"

#include <math.h>

static void choose(hn_turn *turn, double *cost) {
    hn_flip_coins(turn, cost);
    for (size_t i = 0; i < turn->dim; i++) {
        if (turn->round > 0) {
            double last = turn->memory[i], move = turn->step * cost[i];
            cost[i] = fabs(last + move) <= 2 ? last + move : last - move;
        }
        turn->memory[i] = cost[i];
    }
}

const hn_adversary hn_drifting_adversary = {
    "drifting", "costs that take a random walk, with a chosen deviation", choose, .gradual = true};
