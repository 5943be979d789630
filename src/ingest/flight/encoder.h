#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <arrow/ipc/options.h>
#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "bowshot/ingest.h"
#include "ingest/stream/protocol.h"

namespace bowshot::ingest {

// Turns batches into FlightData frames, each a whole IPC message that needs only the schema. A
// unit is a row. Thread-safe.
class FlightEncoder final : public stream::Encoder {
 public:
  static constexpr int64_t kFrameBytes = 2 << 20;

  static arrow::Result<std::shared_ptr<FlightEncoder>> For(std::shared_ptr<arrow::Schema> schema,
                                                           ArrowOptions::Compression compression);

  // The first message of a call.
  arrow::Result<std::string> SchemaMessage() const;

  // Refuses a batch that is empty, inconsistent or of another schema.
  arrow::Status Check(const arrow::RecordBatch& batch) const;

  // Cuts a checked batch into messages of at most kFrameBytes. A larger row goes alone.
  arrow::Result<stream::Frames> Encode(const std::shared_ptr<arrow::RecordBatch>& batch) const;

  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Decode(const stream::Frame& frame) const;

  std::string Stamp(const stream::Frame& frame, int64_t offset) const override;
  stream::Result<stream::Frames> DropUnits(const stream::Frame& frame,
                                           int64_t units) const override;

 private:
  FlightEncoder() = default;

  arrow::Result<stream::Frames> Cut(const arrow::RecordBatch& batch) const;

  std::shared_ptr<arrow::Schema> schema_;
  std::shared_ptr<arrow::Schema> sent_schema_;
  arrow::ipc::IpcWriteOptions options_;
};

}  // namespace bowshot::ingest
