find_package(Parquet REQUIRED)
bowshot_library(parquet RECURSE PUBLIC bowshot_format Parquet::parquet_shared)
