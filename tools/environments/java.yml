# Runs parquet-java, the reader behind Spark, Flink and Hive, on the files that tests write.
channels:
  - conda-forge
dependencies:
  - openjdk=17
  - maven=3.9.16
