find_package(Parquet REQUIRED)
find_package(zstd REQUIRED)
bowshot_library(parquet RECURSE PUBLIC bowshot_format Parquet::parquet_shared
                PRIVATE zstd::libzstd_shared)
set_source_files_properties(write/layout.cc PROPERTIES
                            COMPILE_DEFINITIONS BOWSHOT_VERSION="${PROJECT_VERSION}")
