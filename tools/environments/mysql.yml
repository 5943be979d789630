# The MySQL server and client that tests and benchmarks start.
channels:
  - conda-forge
dependencies:
  - mysql-server=8.4.2
  - mysql-client=8.4.2
