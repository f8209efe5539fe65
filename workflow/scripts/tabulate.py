from lae.study import tables
from lae.study.logs import log_to
from lae.study.results import read_inputs
from lae.study.table_text import write_table

log_to(snakemake.log[0])
tabulate = getattr(tables, snakemake.params.table)
table = tabulate(**read_inputs(snakemake.input), **snakemake.params.options)
write_table(table, *snakemake.output)
