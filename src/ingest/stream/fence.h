#pragma once

// Read before each source file of this folder. These are the namespaces and basic C types of the
// libraries that the core must not know, so none of their headers can be included.
#pragma GCC poison arrow flight flatbuffers ArrowArray ArrowSchema
#pragma GCC poison google protobuf grpc grpc_slice grpc_status_code
