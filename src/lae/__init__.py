"""Extreme learning machines with local auto-encoders, and self-taught learning."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lae.catalog import MODELS as MODELS
    from lae.data.loader import load_dataset as load_dataset
    from lae.estimators.image import ImageClassifier as ImageClassifier
    from lae.estimators.image import make_model as make_model
    from lae.estimators.kernel import KernelELMClassifier as KernelELMClassifier
    from lae.estimators.kernel import KernelELMRegressor as KernelELMRegressor
    from lae.estimators.merging import merge as merge
    from lae.estimators.stacked import StackedClassifier as StackedClassifier
    from lae.estimators.tabular import ELMClassifier as ELMClassifier
    from lae.estimators.tabular import ELMRegressor as ELMRegressor
    from lae.export import to_onnx as to_onnx
    from lae.layers import AutoencoderLayer as AutoencoderLayer
    from lae.layers import ConvAutoencoderLayer as ConvAutoencoderLayer
    from lae.layers import LocalAutoencoderLayer as LocalAutoencoderLayer
    from lae.layers import PatchLayer as PatchLayer
    from lae.layers import RandomLayer as RandomLayer
    from lae.layers import ScalingLayer as ScalingLayer
    from lae.layers import TableLayer as TableLayer
    from lae.paper.character import find_character as find_character
    from lae.paper.digit_reader import read as read
    from lae.paper.reader import Reader as Reader
    from lae.selftaught.autoencoder import SparseAutoencoder as SparseAutoencoder
    from lae.selftaught.softmax import SoftmaxRegression as SoftmaxRegression
    from lae.storage.files import load as load
    from lae.storage.files import save as save

__version__ = "0.2.0"

# Imported on first use: scikit-learn takes over a second, and `lae --help` must not wait for it.
_HOMES = {
    "MODELS": "catalog",
    "load_dataset": "data.loader",
    "AutoencoderLayer": "layers",
    "ConvAutoencoderLayer": "layers",
    "LocalAutoencoderLayer": "layers",
    "PatchLayer": "layers",
    "RandomLayer": "layers",
    "ScalingLayer": "layers",
    "TableLayer": "layers",
    "ImageClassifier": "estimators.image",
    "make_model": "estimators.image",
    "SparseAutoencoder": "selftaught.autoencoder",
    "SoftmaxRegression": "selftaught.softmax",
    "StackedClassifier": "estimators.stacked",
    "merge": "estimators.merging",
    "find_character": "paper.character",
    "read": "paper.digit_reader",
    "Reader": "paper.reader",
    "load": "storage.files",
    "save": "storage.files",
    "to_onnx": "export",
    "ELMClassifier": "estimators.tabular",
    "ELMRegressor": "estimators.tabular",
    "KernelELMClassifier": "estimators.kernel",
    "KernelELMRegressor": "estimators.kernel",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lae' has no attribute {name!r}")
    return getattr(import_module(f"lae.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


class _OldPickles:
    """Last among the import finders: it is asked only for modules that do not exist."""

    @staticmethod
    def find_spec(name: str, *_: Any) -> Any:
        return import_module("lae.migrations").old_module(name) if name.startswith("lae.") else None


sys.meta_path.append(_OldPickles)
