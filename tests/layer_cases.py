"""The smoothings that both frameworks' layers are tested on."""

import numpy as np

import hannan as hn

N = 4
SCORES = np.random.default_rng(0).standard_normal((3, 2, N)) / 2
VECTORS = np.random.default_rng(1).standard_normal((3, 2, N))
EXACT = {
    "gaussian": hn.Smoothing(hn.Simplex(N), eta=0.7),
    "tsallis": hn.Smoothing(hn.Simplex(N), "tsallis"),
    "ball": hn.Smoothing(hn.Ball(N)),
    "box": hn.Smoothing(hn.Box(np.zeros(N), 2), "logistic"),
    "top-k": hn.Smoothing(hn.TopK(N, 2), "euclidean"),
    "own": hn.Smoothing(
        hn.TopK(N, 2), hn.Regularizer(lambda w: w @ np.log(w), lambda w: np.log(w) + 1, 1)
    ),
}
SOFTMAX = hn.Smoothing(hn.Simplex(N), "entropy")
SAMPLED = hn.Smoothing(hn.TopK(N, 2), samples=50)
