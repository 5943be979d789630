#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <arrow/buffer.h>
#include <arrow/compare.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "core/context.h"
#include "core/error.h"
#include "core/source.h"
#include "format/format.h"
#include "fuzzing.h"

namespace bowshot {

// Returns all rows in one batch, or null if there are none.
inline arrow::Result<std::shared_ptr<arrow::RecordBatch>> ReadFile(const Format& format,
                                                                   std::string_view bytes,
                                                                   const ReadRequest& request,
                                                                   Context& context) {
  const auto buffer = std::make_shared<arrow::Buffer>(bytes);
  const InputFile file{.name = "input", .size = buffer->size(), .open = [buffer] {
                         return std::make_shared<arrow::io::BufferReader>(buffer);
                       }};
  ARROW_ASSIGN_OR_RAISE(const auto source, format.open(file, request, context));
  ARROW_RETURN_NOT_OK(source->Survey());
  ARROW_ASSIGN_OR_RAISE(const ReadPlan plan, source->Plan(Lane::kArrow, std::nullopt));
  arrow::RecordBatchVector batches;
  for (const Split& split : plan.splits) {
    ARROW_ASSIGN_OR_RAISE(const auto reader, source->Open(split));
    while (true) {
      ARROW_ASSIGN_OR_RAISE(auto batch, reader->Next());
      if (!batch) break;
      Require(batch->ValidateFull());
      batches.push_back(std::move(batch));
    }
  }
  if (batches.empty()) return nullptr;
  return batches.size() == 1 ? batches[0] : arrow::ConcatenateRecordBatches(batches);
}

inline std::string WriteFile(const Format& format, const std::shared_ptr<arrow::RecordBatch>& rows,
                             Context& context) {
  const auto encoding = Require(format.encode({.offered = rows->schema()}, context));
  const auto stream = Require(arrow::io::BufferOutputStream::Create());
  const auto file = Require(encoding->NewFile(stream));
  const auto block = Require(encoding->NewEncoder(context.worker_memory()));
  for (int64_t done = 0; done < rows->num_rows();) {
    done += Require(block->Add(rows->Slice(done)));
    Require(block->Seal());
    Require(file->Append(*block));
  }
  Require(file->Finish());
  return Require(stream->Finish())->ToString();
}

// What a format reads is valid Arrow data, fits the types that it surveyed, and is the same once
// it has been written and read again.
inline void FuzzFormat(const Format& format, std::string_view bytes, Options::Values options) {
  Context reading({.threads = 1, .options = std::move(options)});
  const auto read = ReadFile(format, bytes, {}, reading);
  Require(!IsGuessMissed(read.status()), "no guess misses after a survey");
  if (!read.ok() || *read == nullptr || (*read)->num_columns() == 0) return;

  const std::shared_ptr<arrow::RecordBatch>& rows = *read;
  Context writing({.threads = 1});
  const std::string written = WriteFile(format, rows, writing);
  const ReadRequest same_types{.declared = rows->schema()->fields(), .written = true};
  const auto again = Require(ReadFile(format, written, same_types, writing));
  Require(again && again->Equals(*rows, arrow::EqualOptions::Defaults().nans_equal(true)),
          "rows read back as they were written");
}

}  // namespace bowshot
