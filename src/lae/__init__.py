"""Extreme learning machines with local auto-encoders, and self-taught learning."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lae.catalog import MODELS as MODELS
    from lae.data.loader import load_dataset as load_dataset
    from lae.layers import AutoencoderLayer as AutoencoderLayer
    from lae.layers import ConvAutoencoderLayer as ConvAutoencoderLayer
    from lae.layers import LocalAutoencoderLayer as LocalAutoencoderLayer
    from lae.layers import PatchLayer as PatchLayer
    from lae.layers import RandomLayer as RandomLayer
    from lae.layers import TableLayer as TableLayer
    from lae.models import ImageClassifier as ImageClassifier
    from lae.models import make_model as make_model
    from lae.selftaught.autoencoder import SparseAutoencoder as SparseAutoencoder
    from lae.selftaught.softmax import SoftmaxRegression as SoftmaxRegression
    from lae.stacked import StackedClassifier as StackedClassifier
    from lae.storage import load as load
    from lae.storage import save as save
    from lae.tabular import ELMClassifier as ELMClassifier
    from lae.tabular import ELMRegressor as ELMRegressor

__version__ = "0.1.0"

# Imported on first use: scikit-learn takes over a second, and `lae --help` must not wait for it.
_HOMES = {
    "MODELS": "catalog",
    "load_dataset": "data.loader",
    "AutoencoderLayer": "layers",
    "ConvAutoencoderLayer": "layers",
    "LocalAutoencoderLayer": "layers",
    "PatchLayer": "layers",
    "RandomLayer": "layers",
    "TableLayer": "layers",
    "ImageClassifier": "models",
    "make_model": "models",
    "SparseAutoencoder": "selftaught.autoencoder",
    "SoftmaxRegression": "selftaught.softmax",
    "StackedClassifier": "stacked",
    "load": "storage",
    "save": "storage",
    "ELMClassifier": "tabular",
    "ELMRegressor": "tabular",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lae' has no attribute {name!r}")
    return getattr(import_module(f"lae.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
