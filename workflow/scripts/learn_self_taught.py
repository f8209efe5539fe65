from lae.study import self_taught
from lae.study.logs import log_to
from lae.study.records import read_part, write_record

log_to(snakemake.log[0])
task = self_taught.make_task(*read_part(snakemake.input.train), snakemake.params.in_file_order)
seed = int(snakemake.wildcards.seed)
metrics, arrays = self_taught.run(task, seed, snakemake.threads, **snakemake.params.settings)
write_record(snakemake.output[0], metrics, **arrays)
