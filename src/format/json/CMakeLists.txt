find_package(simdjson REQUIRED)
bowshot_library(json RECURSE PUBLIC bowshot_text simdjson::simdjson)
