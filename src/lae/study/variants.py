"""A variant is a model under one preset, with one value for each of its settings."""

import hashlib
import json
import re
from itertools import product
from math import prod
from typing import Any, NamedTuple, Self

from lae.catalog import MODELS, layer_class

MOST_VARIANTS = 200  # of one model and preset


class Variant(NamedTuple):
    model: str
    preset: str
    settings: dict[str, Any]  # arguments of `make_model`
    varied: dict[str, Any]  # those that tell it from its siblings

    @property
    def name(self) -> str:
        """For files and for the rows of metrics.csv, such as rf-c2elm+paper+R1~100."""
        values = (f"{key}~{_in_a_name(value)}" for key, value in sorted(self.varied.items()))
        return "+".join([self.model, *[self.preset] * (self.preset != "tuned"), *values])

    def only_varying(self, **varied: Any) -> Self:
        """The variant with these settings of its layers, named by them alone."""
        settings = dict(self.settings)
        if isinstance(layers := settings.get("layer_params"), list):
            settings["layer_params"] = [layer | varied for layer in layers]
        elif layers is not None:
            settings["layer_params"] = layers | varied
        else:
            settings |= varied
        return self._replace(settings=settings, varied=varied)

    def described(self) -> dict[str, Any]:
        """What a job's record says of it."""
        return {
            "variant": self.name,
            "model": self.model,
            "preset": self.preset,
            "varied": self.varied,
        }


def _in_a_name(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    if re.fullmatch(r"[\w.-]{1,24}", text, re.ASCII):
        return text
    # The checksum keeps apart values that read alike once they are made safe and short.
    readable = re.sub(r"[^\w.-]+", "_", text, flags=re.ASCII).strip("_")[:24]
    return f"{readable}_{hashlib.sha256(text.encode()).hexdigest()[:6]}"


def swept(model: str, preset: str, settings: dict[str, Any]) -> list[Variant]:
    """A variant for each combination of the lists' values. The first has each list's first."""
    lists = {key: value for key, value in settings.items() if _sweeps(model, key, value)}
    for key, values in lists.items():
        if not values or len({_in_a_name(value) for value in values}) < len(values):
            raise ValueError(f"the list for {key} is empty or repeats a value")
    if (count := prod(map(len, lists.values()))) > MOST_VARIANTS:
        raise ValueError(f"the lists make {count:,} combinations, and the most is {MOST_VARIANTS}")
    combinations = (dict(zip(lists, values, strict=True)) for values in product(*lists.values()))
    return [Variant(model, preset, settings | varied, varied) for varied in combinations]


def _sweeps(model: str, key: str, value: Any) -> bool:
    """A setting whose one value is a list, such as `field_area`, sweeps a list of lists."""
    if not isinstance(value, list):
        return False
    if any(isinstance(item, list) for item in value):
        return True
    if key in ("image_shape", "layer_params", "canvas"):
        return False
    defaults = (layer_class(kind)().get_params().get(key) for kind, _ in MODELS[model].layers)
    return not any(isinstance(default, tuple) for default in defaults)
