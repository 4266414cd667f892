"""Labelled costs are matched to a learner's coordinates by name."""

import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import hannan as hn

COSTS = 1 + np.random.default_rng(0).normal(0, 0.1, (20, 3))
FRAME = pd.DataFrame(COSTS, columns=["a", "b", "c"])


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.from_pandas])
@pytest.mark.parametrize("loss", ["linear", "log-wealth"])
def test_columns_in_another_order_after_a_pickle(kind, loss):
    plain, named = (hn.Learner(hn.Simplex(3), loss=loss) for _ in range(2))
    expected = plain.run(COSTS)
    assert (named.run(kind(FRAME[:10])) == expected[:10]).all()
    named = pickle.loads(pickle.dumps(named))
    assert (named.run(kind(FRAME[10:][["c", "a", "b"]])) == expected[10:, [2, 0, 1]]).all()
    assert named.names == ["a", "b", "c"]
    assert (named.predict() == plain.predict()).all()


def test_rows_as_series_and_dicts():
    plain, named = (hn.Learner(hn.Simplex(3), "optimistic") for _ in range(2))
    plain.run(COSTS[:5])
    plain.hint(COSTS[5])
    named.update(pd.Series(COSTS[0]))
    named.update(FRAME.iloc[1])
    named.update(FRAME.iloc[2][["b", "c", "a"]])
    named.update(FRAME.iloc[3][::-1].to_dict())
    named.update(pd.Series(COSTS[4], index=[7, 8, 9]))
    named.hint(FRAME.iloc[5][::-1])
    assert (named.predict() == plain.predict()).all()


def test_names_that_do_not_fit_are_refused_and_nothing_is_learned():
    learner = hn.Learner(hn.Simplex(3))
    with pytest.raises(ValueError, match="2 entries"):
        learner.update({"x": 1, "y": 2})
    learner.run(FRAME)
    with pytest.raises(ValueError, match="'c' is missing, 'd' is unknown"):
        learner.run(FRAME.rename(columns={"c": "d"}))
    with pytest.raises(ValueError, match="repeated"):
        learner.run(FRAME[["a", "b", "c", "a"]])
    assert learner.ledger.rounds == len(FRAME)


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_dates_are_not_costs(kind):
    frame = kind({"day": [datetime.datetime(2020, 1, 1)], "a": [1.0]})
    with pytest.raises(TypeError, match="column 'day'"):
        hn.Learner(hn.Simplex(2)).run(frame)


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_a_frame_of_edges_is_read_by_name(kind):
    edges = kind({"To": [0, 1, 1], "From": [1, 0, 0], "edge": ["back", "slow", "fast"]})
    learner = hn.Learner(pickle.loads(pickle.dumps(hn.Paths(edges, 0, 1))), "leader")
    learner.update({"fast": 1, "slow": 2, "back": 0})
    assert list(learner.predict()) == [0, 0, 1]


@pytest.mark.parametrize("edge", [(np.nan, 1), (0, 1, 2), 5])
def test_an_edge_needs_two_nodes(edge):
    with pytest.raises(ValueError, match="edge 1 is"):
        hn.Paths([(0, 1), edge], 0, 1)
