# The PostgreSQL server and clients that tests and benchmarks start.
channels:
  - conda-forge
dependencies:
  - postgresql=18.6
  - openssl=3
