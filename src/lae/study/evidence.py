"""One preset's results, as the claims ask for them. It notes where they are too few for a test."""

from typing import Any

import numpy as np
import pandas as pd

from lae.catalog import FIRST_LAYER_NODES
from lae.study.names import MULTILAYER
from lae.study.plan import SETTINGS_KEYS
from lae.study.results import self_taught_runs, wrong_by_size

FEWEST_SEEDS, FEWEST_SIZES, LARGEST_NODES, FEWEST_ROWS = 3, 3, 6000, 30_000
LAB_NODES, LAB_ITERATIONS = 200, 400


class MissingError(Exception):
    """The sweep did not run what the message names."""


class Evidence:
    def __init__(
        self,
        preset: str,
        fits: pd.DataFrame,
        weights: pd.DataFrame,
        self_taught: pd.DataFrame,
        data: dict[str, Any],
        config: dict[str, Any],
    ) -> None:
        """`data` is the summary of the prepared data set."""
        self.preset, self.is_mnist = preset, data["MNIST"]
        self._fits, self._weights, self._self_taught = fits, weights, self_taught
        self._config, self._n_rows = config, data["train images"]
        self.needs: list[str] = []
        self.altered: set[str] = set()  # the models that the config gives settings of its own
        self.require(data["all training rows"], "all the training rows")

    def require(self, met: bool, need: str) -> None:
        if not met and need not in self.needs:
            self.needs.append(need)

    def _runs(self, records: pd.DataFrame, model: str, sizes: int) -> pd.DataFrame:
        if records.empty or self.preset not in set(records["preset"]):
            raise MissingError(f"{model} with the preset {self.preset}")
        runs = records[(records["model"] == model) & (records["preset"] == self.preset)]
        if runs.empty:
            raise MissingError(model)
        seeds = runs.groupby("n_hidden")["seed"].nunique()
        self.require(seeds.min() >= FEWEST_SEEDS, f"{FEWEST_SEEDS} seeds")
        self.require(len(seeds) >= sizes, f"{sizes} values of K")
        self.require(seeds.index.max() >= LARGEST_NODES, f"a K of {LARGEST_NODES} or more")
        self.require(self._n_rows >= FEWEST_ROWS, f"{FEWEST_ROWS:,} training rows")
        if model in MULTILAYER:
            as_given = self._config["first_layer_nodes"] == FIRST_LAYER_NODES
            self.require(as_given, f"a first layer of {FIRST_LAYER_NODES} nodes")
        if self._config[SETTINGS_KEYS[self.preset]].get(model):
            self.altered.add(model)
        return runs

    def wrong(self, model: str, sizes: int = FEWEST_SIZES) -> dict[int, np.ndarray]:
        return wrong_by_size(self._runs(self._fits, model, sizes))

    def costs(
        self, model: str, column: str = "seconds", sizes: int = 1
    ) -> list[tuple[dict[str, Any], pd.DataFrame]]:
        """For each timed variant, what it varies and a table of seeds by K."""
        runs = self._runs(self._weights, model, sizes)
        return [
            (each["varied"].iloc[0], each.pivot(index="seed", columns="n_hidden", values=column))
            for _, each in runs.groupby("variant", sort=False)
        ]

    def lab(self, features: str) -> tuple[np.ndarray, pd.DataFrame]:
        """The misread images, and the timed runs."""
        if (records := self._self_taught).empty:
            raise MissingError("the lab report's experiment")
        self.require(len(records) >= FEWEST_SEEDS, f"{FEWEST_SEEDS} seeds")
        sizes = self._config["self_taught"]
        as_given = sizes["nodes"] == LAB_NODES and sizes["max_iter"] >= LAB_ITERATIONS
        self.require(as_given, f"{LAB_NODES} nodes and up to {LAB_ITERATIONS} iterations")
        runs = self_taught_runs(records).dropna(subset="seconds")
        wrong = np.stack(list(records[f"predictions_{features}"])) != records["labels"].iloc[0]
        return wrong, runs[runs["features"] == features]
