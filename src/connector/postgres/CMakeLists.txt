find_library(LIBPQ pq REQUIRED)
bowshot_library(postgres RECURSE PUBLIC bowshot_sql ${LIBPQ})
