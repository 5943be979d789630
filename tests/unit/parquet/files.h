#pragma once

#include <memory>
#include <utility>

#include <arrow/api.h>
#include <arrow/io/memory.h>

#include "bowshot/parquet_writer.h"
#include "core/context.h"
#include "core/source.h"
#include "format/parquet/parquet.h"
#include "testing.h"

// Parquet files in memory.
namespace bowshot {

using BufferPtr = std::shared_ptr<arrow::Buffer>;

inline std::shared_ptr<arrow::RecordBatch> BatchOf(const std::shared_ptr<arrow::Array>& values) {
  return arrow::RecordBatch::Make(arrow::schema({arrow::field("v", values->type())}),
                                  values->length(), {values});
}

inline BufferPtr WriteFile(const arrow::RecordBatchVector& batches,
                           const ParquetWriterOptions& options = {}) {
  const auto stream = Must(arrow::io::BufferOutputStream::Create());
  const auto writer = Must(ParquetWriter::Open(batches[0]->schema(), stream, options));
  for (const auto& batch : batches) Must(writer->Write(batch));
  Must(writer->Finish());
  return Must(stream->Finish());
}

inline InputFile InputOf(const BufferPtr& file) {
  return {.name = "in.parquet", .size = file->size(), .open = [file] {
            return arrow::Result<std::shared_ptr<arrow::io::RandomAccessFile>>(
                std::make_shared<arrow::io::BufferReader>(file));
          }};
}

// Reads every split of our own source, in order.
inline arrow::Result<arrow::RecordBatchVector> ReadSplits(const InputFile& file, Job job = {},
                                                          const ReadRequest& request = {}) {
  Context context(std::move(job));
  ARROW_ASSIGN_OR_RAISE(const auto source, ParquetFormat().open(file, request, context));
  ARROW_ASSIGN_OR_RAISE(const ReadPlan plan, source->Plan(Lane::kArrow, {}));
  arrow::RecordBatchVector batches;
  for (const Split& split : plan.splits) {
    ARROW_ASSIGN_OR_RAISE(const auto reader, source->Open(split));
    while (true) {
      ARROW_ASSIGN_OR_RAISE(auto batch, reader->Next());
      if (!batch) break;
      batches.push_back(std::move(batch));
    }
  }
  return batches;
}

}  // namespace bowshot
