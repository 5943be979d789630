# The tests in the folder NAME become the program NAME_test, linked with bowshot_NAME.
find_package(GTest REQUIRED)

# Test code is not worth optimising: it compiles three times as fast this way.
add_compile_options(-O0)
include_directories(${CMAKE_CURRENT_SOURCE_DIR})

add_library(test_precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cc)
target_link_libraries(test_precompiled PRIVATE Arrow::arrow_shared GTest::gmock)
target_precompile_headers(test_precompiled PRIVATE
  <random> <thread> <arrow/api.h> <arrow/json/from_string.h> <gmock/gmock.h>)

file(GLOB_RECURSE all_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cc)
list(TRANSFORM all_sources REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)

foreach(folder IN LISTS folders)
  set(sources ${all_sources})
  list(FILTER sources INCLUDE REGEX "^${folder}/")
  add_executable(${folder}_test ${sources})
  target_link_libraries(${folder}_test PRIVATE bowshot_${folder} GTest::gmock_main)
  target_precompile_headers(${folder}_test REUSE_FROM test_precompiled)
endforeach()
