find_package(hwy REQUIRED)
bowshot_library(csv RECURSE PUBLIC bowshot_text PRIVATE hwy::hwy)
