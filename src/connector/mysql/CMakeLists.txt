bowshot_library(mysql RECURSE PUBLIC bowshot_sql)
