find_package(Parquet REQUIRED)
bowshot_library(parquet RECURSE PUBLIC bowshot_format Parquet::parquet_shared)
set_source_files_properties(write/layout.cc PROPERTIES
                            COMPILE_DEFINITIONS BOWSHOT_VERSION="${PROJECT_VERSION}")
