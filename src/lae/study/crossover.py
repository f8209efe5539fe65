"""Where RF-C2ELM's input weights become quicker to train than both rivals'."""

import numpy as np
import pandas as pd


def crossover(local: pd.Series, rival: pd.Series) -> str:
    """The K from which the first time, indexed by K, stays below the second."""
    lead = (rival - local).to_numpy()
    if lead[-1] <= 0:
        return f"none up to {local.index[-1]}"
    if (lead > 0).all():
        return f"below {local.index[0]}"
    last = np.flatnonzero(lead <= 0)[-1]
    around = slice(last, last + 2)
    return f"near {float(f'{np.interp(0, lead[around], local.index[around]):.2g}'):.0f}"
