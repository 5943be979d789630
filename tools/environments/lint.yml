# The C++ formatter and linter, and the compiler headers that the linter needs.
channels:
  - conda-forge
dependencies:
  - clang-tools=22.1.0
  - clang=22.1.0
