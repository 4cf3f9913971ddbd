import numpy as np
import pytest
import torch
from pytest import approx
from support import exercise, job, reference, reference_source

TABLE = exercise("ex10").folder / "housing.csv"


@pytest.fixture(scope="module")
def split():
    """Training x and y and test x and y, as scikit-learn splits 90/10 under seed 1."""
    table = np.loadtxt(TABLE, delimiter=",", skiprows=1, dtype=np.float32)
    table = torch.tensor(table[np.random.RandomState(1).permutation(len(table))])
    return [part for rows in (table[51:], table[:51]) for part in (rows[:, :-1], rows[:, -1])]


def error_range(fit, split):
    train_x, train_y, test_x, test_y = split
    errors = []
    for seed in range(8):
        torch.manual_seed(seed)
        errors.append((fit(train_x, train_y)(test_x)[:, 0] - test_y).square().mean().item())
    return min(errors), max(errors)


def test_the_table_has_twelve_features_and_no_column_b():
    header, *rows = TABLE.read_text().splitlines()
    assert (len(header.split(",")), len(rows)) == (13, 506)
    assert "B" not in header.split(",")


def test_standardized_features(split):
    assert error_range(reference("ex10").fit, split) == approx((8.7, 9.8), abs=0.2)


def test_raw_features(split):
    fit = reference("ex10").fit
    fit.__globals__["standardize"] = lambda *tables: tables
    # Training on raw features is erratic, and magnifies how a platform rounds.
    assert error_range(fit, split) == approx((24, 70), rel=0.3)


def test_least_squares(split):
    x = np.column_stack([split[0].double().numpy(), np.ones(455)])
    squared_errors = np.linalg.lstsq(x, split[1].double().numpy(), rcond=None)[1]
    assert squared_errors.item() / 455 == approx(22.6, abs=0.05)


SKLEARN = """
def fit(train_x, train_y):
    from sklearn import linear_model, neural_network, pipeline, preprocessing
    model = pipeline.make_pipeline(preprocessing.StandardScaler(), {})
    model.fit(train_x.numpy(), train_y.numpy())
    return lambda x: model.predict(x.numpy())
"""
LOOKUP = """
def fit(train_x, train_y):
    table = torch.tensor({})
    return lambda x: table[torch.cdist(x[:, :9].float(), table[:, :9]).argmin(dim=1), -1]
"""
OLD_LOADER = """
def fit(train_x, train_y):
    from sklearn.datasets import load_boston
"""


@pytest.mark.parametrize(
    ("fit", "points", "mistakes"),
    [
        (SKLEARN.format("neural_network.MLPRegressor(max_iter=1000)"), 3, []),
        (SKLEARN.format("linear_model.LinearRegression()"), 1.5, []),
        (LOOKUP.format(np.loadtxt(TABLE, delimiter=",", skiprows=1).tolist()), 0, []),
        (OLD_LOADER, 0, ["removed-dataset"]),
    ],
    ids=["another library's network", "least squares", "a copy of the table", "load_boston"],
)
def test_tiers(pool, fit, points, mistakes):
    record = pool.grade(job("ex10", reference_source("ex10") + fit))
    assert next(check.points for check in record.checks if check.id == "test_fit") == points
    assert [mistake.id for mistake in record.mistakes] == mistakes
