find_library(LIBSQLITE sqlite3 REQUIRED)
bowshot_library(sqlite RECURSE PUBLIC bowshot_sql ${LIBSQLITE})
