from pkgutil import resolve_name

from lae.study.logs import log_to
from lae.study.plots.style import save_figure
from lae.study.results import read_inputs

log_to(snakemake.log[0])
draw = resolve_name(f"lae.study.plots.{snakemake.params.draw}")
save_figure(draw(**read_inputs(snakemake.input)), *snakemake.output)
