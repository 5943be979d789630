find_package(simdjson REQUIRED)
bowshot_library(wire PUBLIC Arrow::arrow_shared Threads::Threads PRIVATE simdjson::simdjson)
