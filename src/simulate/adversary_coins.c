/* Every method expects to pay 0 here, so all have the same mean regret: the lower bound. */
#include "simulate/adversary.h"

const hn_adversary hn_coins_adversary = {
    "coins", "fair coins, against which no method beats the square root of T", hn_flip_coins};
