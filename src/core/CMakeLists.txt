find_package(ArrowCompute REQUIRED)
find_package(simdjson REQUIRED)
find_library(UTF8PROC utf8proc REQUIRED)
bowshot_library(core RECURSE PUBLIC Arrow::arrow_shared Threads::Threads
                PRIVATE ArrowCompute::arrow_compute_shared simdjson::simdjson ${UTF8PROC})
