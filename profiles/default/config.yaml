cores: all
# Together these let a killed run resume with the same command. In place of Snakemake's lock,
# which outlives a killed run, common.smk takes one that the system releases.
rerun-incomplete: true
nolock: true
# The jobs are independent, and the default scheduler's integer programme costs time after each.
scheduler: greedy
