# The S3 server that tests start, and Node.js for the Azure emulator.
channels:
  - conda-forge
dependencies:
  - minio-server=2025.01.20.14.49.07
  - nodejs=24
