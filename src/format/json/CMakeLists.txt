find_package(hwy REQUIRED)
bowshot_library(json RECURSE PUBLIC bowshot_text PRIVATE hwy::hwy ${UTF8PROC})
