file(GLOB sources CONFIGURE_DEPENDS *.cc)
bowshot_program(bowshot SOURCES ${sources} LINK bowshot_run)
target_compile_definitions(bowshot PRIVATE BOWSHOT_VERSION="${PROJECT_VERSION}")
set_target_properties(bowshot PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
