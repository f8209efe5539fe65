# The reduced sweep of `make quick`. The keys are explained in config.yaml.
results_dir: results/quick
seeds: [0]
nodes: [250, 1000]
comparison_nodes: [1000]
timing_nodes: [250, 1000]
fixed_rectangles: 10
self_taught:
  labelled: [100, 1000]
