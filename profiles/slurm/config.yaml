# snakemake --profile profiles/slurm
# Add slurm_account and slurm_partition to default-resources if your cluster needs them.
# With `--config device=cuda`, each job that fits has the resource gpu=1, and is submitted with
# --gpus=1. Give those rules a gpu_model or a slurm_partition under set-resources if you need one.
executor: slurm
jobs: 100
latency-wait: 60

# Memory is declared in the rules. Run times are in minutes, with room for a slow node.
default-resources:
  runtime: 10
set-threads:
  fit_model: 1
  fit_published: 1
  vary_settings: 1
  tune_model: 1
  tune_paper_model: 1
  # The published timings use two threads. Keep these three the same.
  time_weights: 2
  time_fit: 2
  learn_self_taught: 2
set-resources:
  fit_model:
    runtime: 30
  fit_published:
    runtime: 90
  vary_settings:
    runtime: 30
  tune_model:
    runtime: 60
  tune_paper_model:
    runtime: 120
  time_weights:
    runtime: 20
    slurm_extra: "'--exclusive'"
  time_fit:
    runtime: 20
    slurm_extra: "'--exclusive'"
  learn_self_taught:
    runtime: 30
    slurm_extra: "'--exclusive'"
