bowshot_library(sqlite RECURSE PUBLIC bowshot_sql)
