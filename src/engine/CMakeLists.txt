find_package(simdjson REQUIRED)
find_package(OpenSSL REQUIRED)
bowshot_library(engine PUBLIC bowshot_core
                PRIVATE bowshot_file bowshot_postgres bowshot_mysql bowshot_sqlite bowshot_adbc
                        bowshot_ingest simdjson::simdjson OpenSSL::Crypto ${UTF8PROC})
