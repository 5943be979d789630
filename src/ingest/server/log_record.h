#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

// The format of the ingest log, version 1. A segment is an Arrow IPC stream, which any Arrow
// library opens. The custom metadata of each message holds one stamp:
//
//   "bowshot-log-1:" checksum(16) producer(32) units(16)
//
// All are hexadecimal. The checksum is XXH3 of the whole message with zeros in its own place. The
// producer is all zeros for a client that names none; `units` is its count with these rows.
namespace bowshot::server {

// Ends a sealed segment, as it does any IPC stream.
inline constexpr std::string_view kEndMark("\xff\xff\xff\xff\0\0\0\0", 8);

struct Stamp {
  std::string producer;  // Empty for none.
  int64_t units = 0;
};

// One message, in pieces that share the batch's memory.
struct Record {
  std::vector<std::shared_ptr<arrow::Buffer>> pieces;
  int64_t bytes = 0;
};

// Begins a segment. It has no stamp: it must equal the schema that the table has stored.
arrow::Result<std::shared_ptr<arrow::Buffer>> EncodeSchema(const arrow::Schema& schema);
arrow::Result<Record> EncodeRecord(const arrow::RecordBatch& batch, const Stamp& stamp);

// Calls `visit` for each whole record of what follows a segment's schema. Returns their bytes.
size_t ScanRecords(std::string_view bytes, const std::function<void(const Stamp&)>& visit);

// Whether what follows the last whole record holds the start of more than one other.
bool HoldsSeveralRecords(std::string_view tail);

}  // namespace bowshot::server
