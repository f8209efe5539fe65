# The reduced sweep of `make quick`. The keys are explained in config.yaml.
results_dir: results/quick
train_rows: 5000
seeds: [0]
extra_seeds:
  count: 0
nodes: [250, 1000]
comparison_nodes: [1000]
timing_nodes: [250, 1000]
fixed_rectangles: [10]
self_taught:
  ordinary_max_iter: 10
  labelled: [100, 1000]
