find_package(simdjson REQUIRED)
bowshot_library(engine PUBLIC bowshot_core
                PRIVATE bowshot_file bowshot_postgres bowshot_mysql bowshot_sqlite bowshot_adbc
                        simdjson::simdjson)
