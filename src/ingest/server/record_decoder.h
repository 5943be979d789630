#pragma once

#include <memory>
#include <span>
#include <string_view>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace bowshot::server {

// Turns records into rows, one each. Not thread-safe; after an error, only destruction is allowed.
class RecordDecoder {
 public:
  virtual ~RecordDecoder() = default;

  virtual std::shared_ptr<arrow::Schema> schema() const = 0;

  virtual arrow::Status Add(std::span<const std::string_view> records) = 0;

  // Returns what was added since the last call.
  virtual arrow::Result<std::shared_ptr<arrow::RecordBatch>> Take() = 0;
};

// Reads JSON objects as rows of the table.
std::unique_ptr<RecordDecoder> JsonDecoder(std::shared_ptr<arrow::Schema> table);

// Reads messages of a serialised DescriptorProto. A field that is not sent is NULL.
arrow::Result<std::unique_ptr<RecordDecoder>> ProtoDecoder(std::string_view descriptor);

}  // namespace bowshot::server
