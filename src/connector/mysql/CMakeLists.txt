find_package(OpenSSL REQUIRED)
find_path(MARIADB_INCLUDE_DIR mariadb_stmt.h PATH_SUFFIXES mariadb REQUIRED)
find_library(MARIADB_LIBRARY mariadb PATH_SUFFIXES mariadb REQUIRED)

bowshot_library(mysql RECURSE PUBLIC bowshot_sql PRIVATE ${MARIADB_LIBRARY} OpenSSL::SSL)
target_include_directories(bowshot_mysql SYSTEM PRIVATE ${MARIADB_INCLUDE_DIR})
