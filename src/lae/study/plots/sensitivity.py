"""The held-out error against each setting."""

import pandas as pd
from matplotlib.figure import Figure

from lae.study.plots.lines import by_preset, curve, each_variant
from lae.study.plots.style import log_errors, plain_log_ticks, styled

_SETTINGS = {
    "ae_ridge": "The auto-encoder's ridge",
    "readout_ridge": "The readout's ridge (absolute)",
    "gain": "Gain",
    "n_fields": "Rectangles a class",
    "field_area": "A rectangle's typical area (% of the image)",
    "rows": "Training rows",
}
_RIDGE_KINDS = {"paper": " (absolute)", "tuned": " (relative)"}


@styled
def sensitivity(runs: pd.DataFrame) -> Figure:
    trials = runs.explode("trials", ignore_index=True)
    trials = trials.join(pd.DataFrame(list(trials["trials"])))
    shown = [setting for setting in _SETTINGS if setting in set(trials["setting"])]
    figure, columns = by_preset(trials, [2.0] * len(shown), sharey="row")
    for of_preset, panels in columns:
        for own, label, style in each_variant(of_preset):
            for setting, axes in zip(shown, panels, strict=True):
                if not (line := own[own["setting"] == setting]).empty:
                    curve(axes, line, "value", "error", label, style)
                    usual = line.loc[line["default"], ["value", "error"]].mean()
                    axes.plot(*usual, "o", ms=12, mfc="none", color=style["color"])
        for setting, axes in zip(shown, panels, strict=True):
            kind = _RIDGE_KINDS[of_preset["preset"].iloc[0]] * (setting == "ae_ridge")
            axes.set(xscale="log", xlabel=_SETTINGS[setting] + kind)
            if setting.endswith("ridge"):
                axes.xaxis.set_major_formatter("{x:.0e}")
                axes.locator_params("x", numticks=6)
            else:
                plain_log_ticks(axes.xaxis)
    for setting, axes in zip(shown, columns[0][1], strict=True):
        axes.set_ylabel("Held-out error (%)")
        errors = trials.loc[trials["setting"] == setting, "error"]
        if 0 < 2 * errors.min() < errors.max():
            log_errors(axes, errors)
    lines, labels = columns[-1][1][-1].get_legend_handles_labels()
    nodes = f"K = {runs['n_hidden'].iloc[0]}. A ring marks the model's own setting."
    figure.legend(lines, labels, loc="outside upper center", ncols=5, title=nodes)
    return figure
