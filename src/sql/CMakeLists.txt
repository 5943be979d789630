bowshot_library(sql RECURSE PUBLIC bowshot_core)
