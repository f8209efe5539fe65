from lae.study import predictions
from lae.study.logs import log_to
from lae.study.results import read_inputs

log_to(snakemake.log[0])
predictions.write(snakemake.output[0], **read_inputs(snakemake.input))
