# For `snakemake --use-conda`. pip runs two folders below the checkout, in .snakemake/conda.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - --constraint ../../requirements.lock
      - --editable ../..[workflow]
