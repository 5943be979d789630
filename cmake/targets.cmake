# How every target of the project is compiled.

add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers -Wno-psabi)
add_link_options(LINKER:--as-needed)
include_directories(${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)

# Parsing these takes two thirds of a typical file's compile time, so it is done once.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/precompiled.cc CONTENT "")
add_library(bowshot_precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cc)
target_link_libraries(bowshot_precompiled PRIVATE Arrow::arrow_shared)
target_precompile_headers(bowshot_precompiled PRIVATE
  <algorithm> <charconv> <chrono> <condition_variable> <deque> <filesystem> <functional> <map>
  <mutex> <random> <ranges> <set> <span> <sstream> <thread> <unordered_map>
  <arrow/array.h> <arrow/builder.h> <arrow/extension_type.h> <arrow/io/interfaces.h>
  <arrow/record_batch.h> <arrow/result.h> <arrow/scalar.h> <arrow/type.h>)

# Makes the static library bowshot_NAME of the current folder's sources.
function(bowshot_library name)
  cmake_parse_arguments(arg RECURSE "" "PUBLIC;PRIVATE" ${ARGN})
  if(arg_RECURSE)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  else()
    file(GLOB sources CONFIGURE_DEPENDS *.cc)
  endif()
  if(NOT sources)
    add_library(bowshot_${name} INTERFACE)
    target_link_libraries(bowshot_${name} INTERFACE ${arg_PUBLIC} ${arg_PRIVATE})
    return()
  endif()
  add_library(bowshot_${name} STATIC ${sources})
  target_link_libraries(bowshot_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  target_precompile_headers(bowshot_${name} REUSE_FROM bowshot_precompiled)
endfunction()

function(bowshot_program name)
  cmake_parse_arguments(arg "" "" "SOURCES;LINK" ${ARGN})
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LINK})
  target_precompile_headers(${name} REUSE_FROM bowshot_precompiled)
endfunction()
