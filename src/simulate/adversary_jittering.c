/* A walk can be followed, which beats any fixed choice. Here the whole deviation is spent on moves
 * that cannot be foreseen: every second round adds coins to one fixed cost. */
#include "simulate/adversary.h"

#include <string.h>

static void choose(hn_turn *turn, double *cost) {
    if (turn->round == 0) hn_flip_coins(turn, turn->memory);
    if (turn->round % 2 == 0) {
        memcpy(cost, turn->memory, turn->dim * sizeof *cost);
        return;
    }
    hn_flip_coins(turn, cost);
    for (size_t i = 0; i < turn->dim; i++) cost[i] = turn->memory[i] + turn->step * cost[i];
}

const hn_adversary hn_jittering_adversary = {
    "jittering", "one fixed cost plus noise, with a chosen deviation", choose, .gradual = true};
