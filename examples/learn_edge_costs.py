"""Learns what makes a road costly from nothing but the routes that drivers took.

The data is generated. Each day, every road of a grid has three features (length, traffic and toll),
and a driver takes the route that is cheapest under hidden prices for them.
"""

import torch

import hannan as hn
from hannan.torch import FenchelYoungLoss

SIDE = 6
HIDDEN_PRICES = torch.tensor([1.0, 3.0, 0.5])

corners = [(x, y) for x in range(SIDE) for y in range(SIDE)]
east = [((x, y), (x + 1, y)) for x, y in corners if x + 1 < SIDE]
north = [((x, y), (x, y + 1)) for x, y in corners if y + 1 < SIDE]
roads = hn.Paths(east + north, corners[0], corners[-1])


def cheapest_routes(costs: torch.Tensor) -> torch.Tensor:
    return torch.from_numpy(roads.argmax(-costs.detach().numpy())).float()


def observe(days: int) -> tuple[torch.Tensor, torch.Tensor]:
    features = torch.rand(days, roads.n, 3)
    return features, cheapest_routes(features @ HIDDEN_PRICES)


def share_predicted(prices: torch.Tensor) -> float:
    features, routes = observe(500)
    return (cheapest_routes(features @ prices) == routes).all(dim=1).float().mean().item()


torch.manual_seed(0)
features, routes = observe(500)
prices = torch.ones(3, requires_grad=True)
before = share_predicted(prices)

loss = FenchelYoungLoss(hn.Smoothing(roads, eta=0.1, samples=8))
optimizer = torch.optim.Adam([prices], lr=0.1)
for _ in range(100):
    optimizer.zero_grad()
    loss(-features @ prices, routes).backward()  # sets maximise, so a score is minus a cost
    optimizer.step()

after = share_predicted(prices)
print("prices, relative to length's:", [round(price, 2) for price in (prices / prices[0]).tolist()])
print(f"routes predicted exactly on new days: {before:.0%} before, {after:.0%} after")
