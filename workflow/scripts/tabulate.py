from lae.export import write_table
from lae.study import tables
from lae.study.logs import log_to
from lae.study.results import read_inputs

log_to(snakemake.log[0])
tabulate = getattr(tables, snakemake.params.table)
table = tabulate(**read_inputs(snakemake.input), **snakemake.params.options)
write_table(table, *snakemake.output)
