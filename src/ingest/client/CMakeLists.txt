# What both protocols need on the client's side: gRPC calls, credentials and the public Stream.
find_package(simdjson REQUIRED)
find_library(GRPC_CORE grpc REQUIRED)
find_library(GRPC_SUPPORT gpr REQUIRED)
find_library(CURL curl REQUIRED)
bowshot_library(client PUBLIC bowshot_core bowshot_stream bowshot_wire
                PRIVATE ${GRPC_CORE} ${GRPC_SUPPORT} ${CURL} simdjson::simdjson)
set_property(SOURCE grpc_call.cc PROPERTY COMPILE_DEFINITIONS BOWSHOT_VERSION="${PROJECT_VERSION}")
