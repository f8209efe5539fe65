from lae.study import sensitivity
from lae.study.logs import log_to
from lae.study.records import read_part, write_record

log_to(snakemake.log[0])
job, sizes, seed = snakemake.params.job, snakemake.params.sizes, int(snakemake.wildcards.seed)
trials = sensitivity.run(
    job["described"]["model"],
    job["arguments"],
    seed,
    read_part(snakemake.input.train),
    sizes["rows"],
    sizes["held_out"],
)
about = {"n_hidden": sizes["nodes"], "seed": seed, "trials": trials}
write_record(snakemake.output[0], job["described"] | about)
