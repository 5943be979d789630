bowshot_library(adbc RECURSE PUBLIC bowshot_sql)
