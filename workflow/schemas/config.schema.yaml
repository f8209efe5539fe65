$schema: https://json-schema.org/draft/2020-12/schema
description: The sweep. config.yaml explains each key.
$defs:
  count: {type: integer, minimum: 1}
  size: {type: integer, minimum: 1, maximum: 100000}
  sizes: {type: array, minItems: 1, maxItems: 100, uniqueItems: true, items: {$ref: "#/$defs/size"}}
  settings:
    type: object
    additionalProperties:
      type: object
      propertyNames: {not: {enum: [n_hidden, random_state, model]}}
type: object
additionalProperties: false
properties:
  dataset: {description: A named set or a path., type: string, minLength: 1}
  image_shape:
    description: The shape of one image.
    type: [array, "null"]
    minItems: 2
    maxItems: 3
    items: {$ref: "#/$defs/count"}
  data_dir: {description: A folder with a named set's files., type: [string, "null"]}
  mirrors:
    description: Base addresses for downloads.
    type: [array, "null"]
    items: {type: string, pattern: "^https?://"}
  package_index: {description: Whether MNIST may come from the package index., type: boolean}
  results_dir: {description: Where results go., type: string, pattern: "^[^{}]+$"}
  train_rows: {description: How many training rows to use., type: [integer, "null"], minimum: 20}
  models:
    description: The models to run.
    type: [array, "null"]
    minItems: 1
    uniqueItems: true
    items: {type: string}
  presets:
    description: The presets to run.
    type: array
    minItems: 1
    uniqueItems: true
    items: {enum: [paper, tuned]}
  seeds:
    description: The seeds, or their number.
    type: [array, integer]
    minimum: 1
    maximum: 100
    minItems: 1
    maxItems: 100
    uniqueItems: true
    items: {type: integer, minimum: 0, maximum: 4294967295}
  extra_seeds:
    description: More seeds for claims 2 and 3.
    type: object
    additionalProperties: false
    required: [count, up_to_nodes]
    properties:
      count: {description: Their number., type: integer, minimum: 0, maximum: 100}
      up_to_nodes: {description: The largest K that gets them., $ref: "#/$defs/size"}
  nodes: {description: K of the paper's models., $ref: "#/$defs/sizes"}
  first_layer_nodes: {description: Width of the multilayer models' first layer., $ref: "#/$defs/size"}
  comparison_nodes: {description: K of the comparisons beyond the paper., $ref: "#/$defs/sizes"}
  timing_nodes: {description: K of Figure 3., $ref: "#/$defs/sizes"}
  fixed_rectangles: {description: Rectangles a class in Figure 3., $ref: "#/$defs/sizes"}
  precision: {description: The arithmetic., enum: [int8, float32, float64]}
  device: {description: Where models are fitted., type: string, pattern: "^(cpu|torch:cpu|cuda(:[0-9]+)?)$"}
  settings: {description: Arguments of lae.make_model for the tuned models., $ref: "#/$defs/settings"}
  paper_settings: {description: The same for the preset paper., $ref: "#/$defs/settings"}
  self_taught:
    description: The lab report.
    type: [object, "null"]
    additionalProperties: false
    required: [nodes, max_iter, ordinary_max_iter, labelled]
    properties:
      nodes: {description: Hidden nodes., $ref: "#/$defs/size"}
      max_iter: {description: The cap on L-BFGS iterations., $ref: "#/$defs/count"}
      ordinary_max_iter: {description: The same for claim 9's auto-encoder., $ref: "#/$defs/count"}
      labelled: {description: Numbers of labelled images., $ref: "#/$defs/sizes"}
  seeds_on_request:
    description: How many of the seeds the published and sensitivity targets use.
    type: integer
    minimum: 1
  published:
    description: The published target.
    type: object
    additionalProperties: false
    required: [nodes]
    properties:
      nodes: {description: Hidden nodes of the last layer., $ref: "#/$defs/size"}
  sensitivity:
    description: The sensitivity target.
    type: object
    additionalProperties: false
    required: [nodes, rows, held_out]
    properties:
      nodes: {description: Hidden nodes., $ref: "#/$defs/size"}
      rows: {description: Training rows., type: integer, minimum: 20}
      held_out: {description: Rows that score a trial., $ref: "#/$defs/count"}
  tuning:
    description: The tune target.
    type: object
    additionalProperties: false
    required: [trials, nodes, rows, held_out]
    properties:
      trials: {description: Settings tried for each model., $ref: "#/$defs/count"}
      nodes: {description: Hidden nodes in a trial., type: integer, minimum: 100}
      rows: {description: Training rows in a trial., $ref: "#/$defs/count"}
      held_out: {description: Rows that score a trial., $ref: "#/$defs/count"}
  paper_tuning:
    description: The tune_paper target.
    type: object
    additionalProperties: false
    required: [trials, nodes, held_out]
    properties:
      trials: {description: The most settings tried at each K., $ref: "#/$defs/count"}
      nodes: {description: The values of K., $ref: "#/$defs/sizes"}
      held_out: {description: Rows that score a trial., $ref: "#/$defs/count"}
  memory_mb: {description: Memory for all running jobs., type: integer, minimum: 1000}
