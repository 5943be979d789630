cmake_minimum_required(VERSION 3.29)
project(bowshot VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(Arrow REQUIRED)
find_package(Threads REQUIRED)
include(cmake/targets.cmake)

# Each folder includes only those above it.
add_subdirectory(src/core)
add_subdirectory(src/format)
add_subdirectory(src/sql)
add_subdirectory(src/ingest)
add_subdirectory(src/connector)
add_subdirectory(src/engine)
add_subdirectory(src/config)
add_subdirectory(src/run)
add_subdirectory(src/cli)

add_subdirectory(tests/unit)
add_subdirectory(tests/fuzz)
add_subdirectory(bench/native)
