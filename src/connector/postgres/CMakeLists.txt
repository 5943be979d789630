find_library(LIBPQ pq REQUIRED)
# COPY is read from libpq's own TLS session, so this must be the OpenSSL that libpq uses.
find_package(OpenSSL REQUIRED)
bowshot_library(postgres RECURSE PUBLIC bowshot_sql ${LIBPQ} PRIVATE OpenSSL::SSL)
