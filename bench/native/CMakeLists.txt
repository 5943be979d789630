# Each NAME.cc is the program bench_NAME: a floor, or a use of the library that the command lacks.
add_custom_target(bench_tools)
file(GLOB sources CONFIGURE_DEPENDS *.cc)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  bowshot_program(bench_${name} SOURCES ${source} LINK bowshot_engine)
  add_dependencies(bench_tools bench_${name})
endforeach()
