"""Layers: scikit-learn transformers that differ in how they choose their input weights."""

from lae.layers.conv import ConvAutoencoderLayer
from lae.layers.learned import AutoencoderLayer, LocalAutoencoderLayer
from lae.layers.patch import PatchLayer
from lae.layers.random import RandomLayer
from lae.layers.scaling import ScalingLayer
from lae.layers.table import TableLayer

__all__ = [
    "AutoencoderLayer",
    "ConvAutoencoderLayer",
    "LocalAutoencoderLayer",
    "PatchLayer",
    "RandomLayer",
    "ScalingLayer",
    "TableLayer",
]
