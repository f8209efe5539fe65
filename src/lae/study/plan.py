"""Which jobs a checked config asks for."""

from collections.abc import Collection
from typing import Any, NamedTuple

from lae.catalog import MODELS, PAPER_MODELS
from lae.study.names import CONTESTED, IN_CLAIMS, IN_CURVES, READINGS
from lae.study.variants import Variant, swept

SETTINGS_KEYS = {"paper": "paper_settings", "tuned": "settings"}


class Job(NamedTuple):
    variant: str
    nodes: int
    seed: int


def model_variants(config: dict[str, Any], model: str, preset: str) -> list[Variant]:
    given = config[SETTINGS_KEYS[preset]].get(model, {})
    return swept(model, preset, {"precision": config["precision"], **given, "preset": preset})


class Plan:
    def __init__(self, config: dict[str, Any]) -> None:
        self.config = config
        self._siblings = {
            (model, preset): model_variants(config, model, preset)
            for model in MODELS
            for preset in READINGS
            if preset != "paper" or model in PAPER_MODELS
        }
        every = [variant for siblings in self._siblings.values() for variant in siblings]
        self.variants = {variant.name: variant for variant in [*every, *self._timed_weights()]}

    def first(self, model: str, preset: str) -> Variant:
        return self._siblings[model, preset][0]

    def chosen(
        self, models: Collection[str], presets: Collection[str] = READINGS, first: bool = False
    ) -> list[Variant]:
        """Those that the config selects. `first` leaves out the later values of lists."""
        return [
            variant
            for (model, preset), siblings in self._siblings.items()
            if model in models and model in self.config["models"]
            if preset in presets and preset in self.config["presets"]
            for variant in siblings[: 1 if first else None]
        ]

    def arguments(self, variant: Variant, nodes: int) -> dict[str, Any]:
        """Of `make_model`, but for the seed."""
        lower = [self.config["first_layer_nodes"]] * (MODELS[variant.model].n_dense - 1)
        return {"n_hidden": [*lower, nodes], **variant.settings, "device": self.config["device"]}

    def _seeds(self, variant: Variant, nodes: int) -> list[int]:
        seeds, extra = self.config["seeds"], self.config["extra_seeds"]
        contested = variant in [self.first(model, "paper") for model in CONTESTED]
        count = extra["count"] if contested and nodes <= extra["up_to_nodes"] else 0
        return [*seeds, *range(seeds[-1] + 1, seeds[-1] + 1 + count)]

    def curve_fits(self, models: Collection[str], first: bool = False) -> list[Job]:
        return [
            Job(variant.name, nodes, seed)
            for variant in self.chosen(models, first=first)
            for nodes in self.config["nodes"]
            for seed in self._seeds(variant, nodes)
        ]

    def largest_fits(self, models: Collection[str]) -> list[Job]:
        largest = self.config["nodes"][-1]
        return [job for job in self.curve_fits(models, first=True) if job.nodes == largest]

    def comparison_fits(self, models: Collection[str] = MODELS) -> list[Job]:
        return self._crossed(self.chosen(models, ["tuned"]), self.config["comparison_nodes"])

    def first_comparison_fits(self) -> list[Job]:
        """One of each model."""
        nodes, seed = self.config["comparison_nodes"][0], self.config["seeds"][0]
        return [Job(each.name, nodes, seed) for each in self.chosen(MODELS, ["tuned"], first=True)]

    def all_fits(self) -> list[Job]:
        order = list(self.variants)
        jobs = {*self.curve_fits({*IN_CURVES, *IN_CLAIMS}), *self.comparison_fits()}
        return sorted(jobs, key=lambda job: (order.index(job.variant), job))

    def _timed_weights(self) -> list[Variant]:
        timed = []
        for variant in self.chosen(CONTESTED, first=True):
            if (variant.model, variant.preset) == ("rf-c2elm", "paper"):
                timed += [variant.only_varying(n_fields=n) for n in self.config["fixed_rectangles"]]
            else:
                timed.append(variant.only_varying())
            unpooled = variant.only_varying(pooled_block=False)
            if variant.model == "c2elm" and unpooled.settings != variant.settings:
                timed.append(unpooled)
        return timed

    def weight_timings(self) -> list[Job]:
        sizes = self.config["timing_nodes"]
        return [
            job
            for variant in self._timed_weights()
            for job in self._crossed(
                [variant], sizes[-1:] if "pooled_block" in variant.varied else sizes
            )
        ]

    def fit_timings(self) -> list[Job]:
        return list(dict.fromkeys(job._replace(seed=0) for job in self.comparison_fits()))

    def _crossed(self, variants: list[Variant], sizes: list[int]) -> list[Job]:
        return [
            Job(v.name, k, seed) for v in variants for k in sizes for seed in self.config["seeds"]
        ]
