"""Save a model that `train` or `update` has made, and say what the file reveals."""

import os
from argparse import Namespace
from typing import Any

import lae
from lae.data.samples import counted


def save(model: Any, arguments: Namespace, noun: str) -> None:
    lae.save(model, arguments.output, frozen=arguments.frozen)
    if hasattr(model, "centres_"):
        print(f"kept the features of {counted(len(model.beta_), noun)} in the model")
    if not arguments.frozen:
        print(
            f"the file ({os.path.getsize(arguments.output) / 1e6:.1f} MB) holds features of the "
            f"training {noun}s for `lae update`: to share it, leave those out with --frozen"
        )
