from lae.study import jobs
from lae.study.logs import log_to
from lae.study.records import read_part, write_record
from lae.support.startup import collect_garbage_rarely

log_to(snakemake.log[0])
collect_garbage_rarely()
job = snakemake.params.job
metrics = jobs.timed(
    job["described"]["model"],
    job["arguments"],
    int(snakemake.wildcards.get("seed", 0)),
    snakemake.threads,
    read_part(snakemake.input.train),
    snakemake.params.layers_only,
)
write_record(snakemake.output[0], job["described"] | metrics)
