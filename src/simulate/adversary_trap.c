/* Costs v / 2, -v, v, -v and so on: whatever has been best so far is worst next. */
#include "simulate/adversary.h"

static void choose(hn_turn *turn, double *cost) {
    if (turn->round == 0) {
        hn_flip_coins(turn, turn->memory);
        if (turn->dim > 1) turn->memory[1] = -turn->memory[0]; /* so that some choices differ */
    }
    double size = turn->round == 0 ? 0.5 : turn->round % 2 ? -1 : 1;
    for (size_t i = 0; i < turn->dim; i++) cost[i] = size * turn->memory[i];
}

const hn_adversary hn_trap_adversary = {
    "trap", "costs that alternate, so that the leader is always wrong", choose};
