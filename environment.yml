# Snakemake is not on conda-forge, so everything comes through pip, at the versions of the lock file.
name: lae
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - --constraint requirements.lock
      - --editable .[workflow,dev]
