find_package(AdbcDriverManager REQUIRED)

# libduckdb is not linked: it is loaded when a job needs it.
bowshot_library(adbc RECURSE
  PUBLIC bowshot_sql
  PRIVATE bowshot_postgres bowshot_sqlite AdbcDriverManager::adbc_driver_manager_shared
          ${CMAKE_DL_LIBS})
