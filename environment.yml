# What pip cannot install. The Python packages are listed in pyproject.toml.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - gnuradio-core=3.10
  - gnuradio-grc
  - gnuradio-uhd
  - rust>=1.88
  - c-compiler
  - openssl  # The baseline of `v2v bench receive`.
