"""The commands as a user runs them, from start to end."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import lae
from benchmarks.measuring import Row, command_seconds
from benchmarks.simulated_paper import write_photos

_COMMANDS = (
    "train mnist -o mnist.npz",
    "train mnist --frozen -o frozen.npz",
    "evaluate mnist.npz mnist",
    "update mnist.npz more.npz -o updated.npz",
    "predict frozen.npz photos/7/0.jpg",
    "export mnist.npz -o mnist.onnx",
    "train pixels.csv --all-rows -o pixels.npz",
    "train photos --all-rows -o photos.npz",
)


def commands() -> Iterator[Row]:
    X, y, X_test, y_test = lae.load_dataset("mnist")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.savez(folder / "more.npz", x=X_test[:100], y=y_test[:100])
        pixels = pd.DataFrame(X.reshape(len(X), -1)).add_prefix("pixel")
        pd.concat([pixels, pd.Series(y, name="label")], axis=1).to_csv(
            folder / "pixels.csv", index=False
        )
        write_photos(folder / "photos", X_test[:500], y_test[:500], np.random.default_rng(0))
        for command in _COMMANDS:
            row = {"command": f"lae {command}", "seconds": command_seconds(command, folder)}
            if output := command.partition("-o ")[2]:
                row["MB"] = (folder / output).stat().st_size / 1e6
            yield row
