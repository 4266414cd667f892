/* The easy case: some choice really is best, and the rounds are independent. */
#include "simulate/adversary.h"

static void choose(hn_turn *turn, double *cost) {
    for (size_t i = 0; turn->round == 0 && i < turn->dim; i++) {
        turn->memory[i] = hn_random_uniform(&turn->random) - 0.5;
    }
    hn_flip_bent_coins(turn, cost);
}

const hn_adversary hn_independent_adversary = {
    "independent", "independent costs, each coordinate with its own mean", choose};
