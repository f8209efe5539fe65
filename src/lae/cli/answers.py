"""A model's answers to rows or pictures, as `predict` and `evaluate` give them."""

from typing import Any

import numpy as np
from scipy.special import softmax

from lae.cli import reading
from lae.data.samples import Contents, Samples

# A model that has seen no paper is too sure of it. See docs/handwriting.md.
_SOFTER = 1.5
_DOUBT = 0.5


def answers(model: Any, part: Samples, contents: Contents) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities, and for each row the reason to give no answer, or ""."""
    probabilities = reading.probabilities(model, part.X)
    reasons, noted = np.full(len(part.X), "", object), getattr(model, "training_set_", {})
    for row, file in enumerate(() if part.files is None else part.files):
        if found := contents.found.get(str(file)):
            reasons[row] = "" if found.fault in noted.get("usual_faults", ()) else found.fault
            if found.was_on_paper and not noted.get("on_paper"):
                softer = softmax(np.log(probabilities[row].clip(1e-300)) / _SOFTER)
                doubt = _DOUBT * found.doubt
                probabilities[row] = (1 - doubt) * softer + doubt / len(softer)
    return probabilities, reasons
