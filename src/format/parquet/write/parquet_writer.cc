#include "bowshot/parquet_writer.h"

#include <condition_variable>
#include <mutex>
#include <utility>

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/builder.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <arrow/util/byte_size.h>

#include "core/cast.h"
#include "core/context.h"
#include "core/parallel.h"
#include "core/types.h"
#include "format/parquet/write/column_types.h"
#include "format/parquet/write/file_writer.h"
#include "format/parquet/write/row_group_encoder.h"

namespace bowshot {
namespace {

using parquet_format::DataPtr;
using parquet_format::Layout;
using parquet_format::RowGroupEncoder;
using BatchPtr = std::shared_ptr<arrow::RecordBatch>;

constexpr std::array<std::string_view, 4> kRowKindNames = {"+I", "-U", "+U", "-D"};
// A table is cut into several parts for each thread, so that some are written while others are
// encoded, unless row groups would become too small to compress well. For each thread to get one,
// they may be smaller still.
constexpr int64_t kPartsPerThread = 4;
constexpr int64_t kGoodPartRows = 120'000;
constexpr int64_t kLeastPartRows = 30'000;

// Row kinds are the keys of this column as they stand.
std::shared_ptr<arrow::Field> RowKindField() {
  return WithLabel(
      arrow::field("_row_kind", arrow::dictionary(arrow::int8(), arrow::utf8()), false),
      parquet_format::kKeysInPassingKey, "1");
}

arrow::Result<DataPtr> RowKindNames() {
  arrow::StringBuilder builder;
  for (const std::string_view name : kRowKindNames) ARROW_RETURN_NOT_OK(builder.Append(name));
  ARROW_ASSIGN_OR_RAISE(const auto names, builder.Finish());
  return names->data();
}

arrow::Status CheckKinds(const arrow::Int8Array& kinds, int64_t rows) {
  if (kinds.length() != rows || kinds.null_count() > 0) {
    return arrow::Status::Invalid("each row needs one row kind that is not null");
  }
  uint8_t highest = 0;
  for (const uint8_t kind : std::span(kinds.raw_values(), rows)) highest = std::max(highest, kind);
  if (highest < kRowKindNames.size()) return arrow::Status::OK();
  return arrow::Status::Invalid("row kind ", int{static_cast<int8_t>(highest)},
                                " is not 0, 1, 2 or 3");
}

int64_t DivideUp(int64_t dividend, int64_t divisor) { return (dividend - 1) / divisor + 1; }

// Lets numbered parts of a table go to the file one after another.
class Turns {
 public:
  explicit Turns(const Context& context) : context_(context) {}

  arrow::Status WaitFor(int64_t part) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, context_.stop(), [&] { return current_ == part; });
    return context_.CheckStop();
  }

  void Next() {
    const std::lock_guard lock(mutex_);
    ++current_;
    changed_.notify_all();
  }

 private:
  const Context& context_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  int64_t current_ = 0;
};

class Writer final : public ParquetWriter {
 public:
  Writer(std::shared_ptr<arrow::Schema> schema, std::shared_ptr<const Layout> layout,
         std::shared_ptr<arrow::io::OutputStream> stream, DataPtr kind_names)
      : schema_(std::move(schema)),
        layout_(std::move(layout)),
        kind_names_(std::move(kind_names)),
        encoder_(layout_, layout_->options.row_group_bytes),
        file_(parquet_format::MakeFileWriter(layout_, std::move(stream))) {}

  arrow::Status Write(const BatchPtr& batch) override {
    return Step([&] { return Encode(batch, nullptr, encoder_, Now); });
  }

  arrow::Status Write(const BatchPtr& batch, const arrow::Int8Array& kinds) override {
    return Step([&] {
      if (!layout_->options.changelog) return arrow::Status::Invalid("the file is no changelog");
      ARROW_RETURN_NOT_OK(CheckKinds(kinds, batch->num_rows()));
      return Encode(batch, kinds.data().get(), encoder_, Now);
    });
  }

  arrow::Status WriteTable(const arrow::Table& table, int threads) override {
    return Step([&] {
      ARROW_RETURN_NOT_OK(Flush(encoder_, Now));
      if (table.num_rows() == 0) return arrow::Status::OK();
      Context context({.threads = threads});
      Turns turns(context);
      const int64_t rows = PartRows(table, context.threads());
      return ParallelFor(context, DivideUp(table.num_rows(), rows), [&](int64_t part) {
        ARROW_RETURN_NOT_OK(
            WritePart(*table.Slice(part * rows, rows), [&] { return turns.WaitFor(part); }));
        turns.Next();
        return arrow::Status::OK();
      });
    });
  }

  arrow::Status EndRowGroup() override {
    return Step([&] { return Flush(encoder_, Now); });
  }

  arrow::Status Finish() override {
    ARROW_RETURN_NOT_OK(EndRowGroup());
    ARROW_RETURN_NOT_OK(Step([&] { return file_->Finish(); }));
    status_ = arrow::Status::Invalid("the Parquet file is already finished");
    return arrow::Status::OK();
  }

 private:
  // Returns once a row group may be appended.
  using Wait = std::function<arrow::Status()>;

  static arrow::Status Now() { return arrow::Status::OK(); }

  arrow::Status Step(const std::function<arrow::Status()>& step) {
    if (status_.ok()) status_ = step();
    return status_;
  }

  // Returns the rows of equal parts that each fit a row group and keep all threads busy.
  int64_t PartRows(const arrow::Table& table, int threads) const {
    const ParquetWriterOptions& options = layout_->options;
    const int64_t rows = table.num_rows();
    const int64_t bytes = arrow::util::ReferencedBufferSize(table).ValueOr(0);
    // Encoding at least halves most data. A part that it does not takes two row groups.
    const int64_t needed =
        std::max(DivideUp(rows, options.row_group_rows), bytes / 2 / options.row_group_bytes + 1);
    const int64_t wanted =
        std::min(threads * kPartsPerThread, rows / kGoodPartRows / threads * threads);
    const int64_t even = DivideUp(std::max(needed, wanted), threads) * threads;
    return DivideUp(rows, std::max(needed, std::min(even, rows / kLeastPartRows)));
  }

  arrow::Status WritePart(const arrow::Table& part, const Wait& wait) {
    RowGroupEncoder encoder(layout_, layout_->options.row_group_bytes);
    arrow::TableBatchReader batches(part);
    for (const arrow::Result<BatchPtr>& batch : batches) {
      ARROW_RETURN_NOT_OK(batch.status());
      ARROW_RETURN_NOT_OK(Encode(*batch, nullptr, encoder, wait));
    }
    return Flush(encoder, wait);
  }

  // Without `kinds`, all rows are inserts.
  arrow::Result<BatchPtr> WithKinds(const arrow::RecordBatch& batch,
                                    const arrow::ArrayData* kinds) const {
    const auto& field = layout_->schema->field(0);
    const DataPtr keys = kinds
                             ? kinds->Copy()
                             : arrow::ArrayData::Make(field->type(), batch.num_rows(), {{}, {}}, 0);
    if (!kinds) {
      ARROW_ASSIGN_OR_RAISE(keys->buffers[1],
                            arrow::AllocateBuffer(keys->length, layout_->options.pool));
      std::fill_n(keys->GetMutableValues<RowKind>(1), keys->length, RowKind::kInsert);
    }
    keys->type = field->type();
    keys->dictionary = kind_names_;
    return batch.AddColumn(0, field, arrow::MakeArray(keys));
  }

  arrow::Status Encode(BatchPtr batch, const arrow::ArrayData* kinds, RowGroupEncoder& encoder,
                       const Wait& wait) {
    if (!batch->schema()->Equals(*schema_)) {
      return arrow::Status::Invalid(
          "the rows do not have the schema that the file was opened with");
    }
    if (layout_->options.changelog) {
      ARROW_ASSIGN_OR_RAISE(batch, WithKinds(*batch, kinds));
    }
    ARROW_ASSIGN_OR_RAISE(batch, CastExactly(batch, layout_->schema));
    for (int64_t done = 0; done < batch->num_rows();) {
      ARROW_ASSIGN_OR_RAISE(const int64_t added,
                            encoder.Add(done == 0 ? batch : batch->Slice(done)));
      done += added;
      if (encoder.full()) ARROW_RETURN_NOT_OK(Flush(encoder, wait));
    }
    return arrow::Status::OK();
  }

  arrow::Status Flush(RowGroupEncoder& encoder, const Wait& wait) {
    ARROW_RETURN_NOT_OK(encoder.Seal());
    ARROW_RETURN_NOT_OK(wait());
    return file_->Append(encoder);
  }

  const std::shared_ptr<arrow::Schema> schema_;
  const std::shared_ptr<const Layout> layout_;
  const DataPtr kind_names_;
  RowGroupEncoder encoder_;
  const std::unique_ptr<FileWriter> file_;
  arrow::Status status_;
};

}  // namespace

arrow::Result<std::unique_ptr<ParquetWriter>> ParquetWriter::Open(
    std::shared_ptr<arrow::Schema> schema, std::shared_ptr<arrow::io::OutputStream> stream,
    ParquetWriterOptions options) {
  std::shared_ptr<arrow::Schema> columns = schema;
  if (options.changelog) {
    if (!schema->GetAllFieldIndices(RowKindField()->name()).empty()) {
      return arrow::Status::Invalid("a changelog adds column \"_row_kind\", which the rows have");
    }
    ARROW_ASSIGN_OR_RAISE(columns, schema->AddField(0, RowKindField()));
  }
  ARROW_ASSIGN_OR_RAISE(auto layout, Layout::Make(*columns, std::move(options)));
  ARROW_ASSIGN_OR_RAISE(auto kind_names, RowKindNames());
  return std::make_unique<Writer>(std::move(schema), std::move(layout), std::move(stream),
                                  std::move(kind_names));
}

}  // namespace bowshot
