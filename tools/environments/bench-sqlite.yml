# SQLite's shell, which Sling loads with and would otherwise download.
channels:
  - conda-forge
dependencies:
  - sqlite=3.53.4
