# Each NAME.cc is the program bench_NAME: a floor, or a use of the library that the command lacks.
# A floor links only its database's client.
find_library(postgres_floor_CLIENT pq REQUIRED)
find_library(mysql_floor_CLIENT mariadb PATH_SUFFIXES mariadb REQUIRED)
find_library(sqlite_floor_CLIENT sqlite3 REQUIRED)

add_custom_target(bench_tools)
file(GLOB sources CONFIGURE_DEPENDS *.cc)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  if(DEFINED ${name}_CLIENT)
    bowshot_program(bench_${name} SOURCES ${source} LINK ${${name}_CLIENT} Arrow::arrow_shared)
  else()
    bowshot_program(bench_${name} SOURCES ${source} LINK bowshot_run)
  endif()
  add_dependencies(bench_tools bench_${name})
endforeach()
