# The C++ formatter and linter.
channels:
  - conda-forge
dependencies:
  - clang-tools=22.1.0
