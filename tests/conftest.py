import numpy as np
import pytest
from hypothesis import settings
from sklearn.datasets import load_digits

from lae.cli import main

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def digits():
    """(X_train, y_train, X_test, y_test), as 8 × 8 bytes."""
    data = load_digits()
    X, y = data.images.astype(np.uint8), data.target
    return X[::2], y[::2], X[1::2], y[1::2]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def run(capsys):
    def call(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return call
