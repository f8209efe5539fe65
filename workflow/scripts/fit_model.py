from lae.study import jobs
from lae.study.logs import log_to
from lae.study.records import read_part, write_record
from lae.support.startup import collect_garbage_rarely

log_to(snakemake.log[0])
collect_garbage_rarely()
job = snakemake.params.job
metrics, arrays = jobs.fit(
    job["described"]["model"],
    job["arguments"],
    int(snakemake.wildcards.seed),
    snakemake.threads,
    read_part(snakemake.input.train),
    read_part(snakemake.input.test),
)
write_record(snakemake.output[0], job["described"] | metrics, **arrays)
