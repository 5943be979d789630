# The core knows no protocol. It links nothing, and fence.h makes any Arrow, Flight, gRPC or
# protobuf header a compile error.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(bowshot_stream STATIC ${sources})
target_link_libraries(bowshot_stream PUBLIC Threads::Threads)
target_compile_options(bowshot_stream PRIVATE -include ingest/stream/fence.h)
