find_package(yaml-cpp REQUIRED)
bowshot_library(config PUBLIC bowshot_engine PRIVATE yaml-cpp::yaml-cpp)
