#include "format/ipc/ipc_source.h"

#include <algorithm>
#include <functional>
#include <sstream>
#include <utility>

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/io/buffered.h>
#include <arrow/io/interfaces.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include "core/context.h"
#include "core/error.h"
#include "core/record_stream.h"
#include "core/source.h"
#include "format/wanted_columns.h"

namespace bowshot {
namespace {

namespace ipc = arrow::ipc;
using BatchPtr = std::shared_ptr<arrow::RecordBatch>;
using FilePtr = std::shared_ptr<arrow::io::RandomAccessFile>;
// Returns the next stored batch, or null after the last.
using NextStored = std::function<arrow::Result<BatchPtr>()>;

constexpr std::string_view kFileMagic = "ARROW1";
constexpr int64_t kLocalReadBytes = 64 << 10;
constexpr int64_t kRemoteReadBytes = 8 << 20;

ipc::IpcReadOptions ReadOptions(std::vector<int> columns = {}) {
  ipc::IpcReadOptions options;
  options.use_threads = false;
  options.included_fields = std::move(columns);
  return options;
}

// Cuts each read down to what is left, so that a damaged length allocates no more than the file.
class ClampedStream : public arrow::io::InputStream {
 public:
  ClampedStream(std::shared_ptr<InputStream> stream, int64_t size)
      : stream_(std::move(stream)), size_(size) {}

  arrow::Result<int64_t> Read(int64_t size, void* out) override { return stream_->Read(size, out); }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) override {
    ARROW_ASSIGN_OR_RAISE(const int64_t position, Tell());
    return stream_->Read(std::min(size, size_ - position));
  }
  arrow::Result<int64_t> Tell() const override { return stream_->Tell(); }
  arrow::Status Close() override { return stream_->Close(); }
  bool closed() const override { return stream_->closed(); }

 private:
  const std::shared_ptr<InputStream> stream_;
  const int64_t size_;
};

arrow::Result<std::shared_ptr<arrow::io::InputStream>> AsStream(const FilePtr& file, int64_t size,
                                                                int64_t read_bytes) {
  ARROW_ASSIGN_OR_RAISE(auto stream, arrow::io::RandomAccessFile::GetStream(file, 0, size));
  ARROW_ASSIGN_OR_RAISE(stream, arrow::io::BufferedInputStream::Create(
                                    read_bytes, arrow::default_memory_pool(), stream, size));
  return std::make_shared<ClampedStream>(std::move(stream), size);
}

// Estimates what an array gains when its keys are replaced by their values.
int64_t BytesBehindKeys(const arrow::ArrayData& array) {
  int64_t bytes = 0;
  if (array.dictionary && array.dictionary->length > 0) {
    bytes =
        arrow::util::TotalBufferSize(*array.dictionary) / array.dictionary->length * array.length;
  }
  for (const auto& child : array.child_data) bytes += BytesBehindKeys(*child);
  return bytes;
}

// Checks stored batches, which nothing vouches for, and cuts them to size.
class IpcReader : public BatchReader {
 public:
  IpcReader(const std::string& name, std::shared_ptr<arrow::Schema> schema, NextStored next_stored,
            int64_t batch_bytes)
      : name_(name),
        schema_(std::move(schema)),
        next_stored_(std::move(next_stored)),
        batch_bytes_(batch_bytes) {}

  arrow::Result<BatchPtr> Next() override {
    while (!stored_ || done_ == stored_->num_rows()) {
      ARROW_RETURN_NOT_OK(Within(name_, Advance()));
      if (!stored_) return nullptr;
    }
    BatchPtr slice = stored_->Slice(done_, slice_rows_);
    // Rows far above the average must not crowd into one batch. A dictionary or a view's buffer
    // counts in full for any slice, so cutting stops where it no longer helps.
    for (int64_t bytes = BatchBytes(*slice); bytes > 2 * batch_bytes_ && slice->num_rows() > 1;) {
      const BatchPtr front = slice->Slice(0, slice->num_rows() / 2);
      const int64_t front_bytes = BatchBytes(*front);
      if (front_bytes + BatchBytes(*slice->Slice(front->num_rows())) > bytes + bytes / 2) break;
      slice = front;
      bytes = front_bytes;
    }
    done_ += slice->num_rows();
    return slice;
  }

 private:
  arrow::Status Advance() {
    stored_ = nullptr;
    done_ = 0;
    ARROW_ASSIGN_OR_RAISE(const BatchPtr batch, next_stored_());
    if (!batch) return arrow::Status::OK();
    ARROW_RETURN_NOT_OK(Within("the file is damaged", batch->ValidateFull()));
    if (schema_->num_fields() == 0) {
      stored_ = arrow::RecordBatch::Make(schema_, batch->num_rows(), arrow::ArrayVector());
    } else if (batch->schema()->Equals(*schema_)) {
      stored_ = batch;
    } else {
      return arrow::Status::Invalid("the file changed while it was read");
    }
    int64_t bytes = BatchBytes(*stored_);
    for (const auto& column : stored_->column_data()) bytes += BytesBehindKeys(*column);
    slice_rows_ = stored_->num_rows() / (bytes / batch_bytes_ + 1) + 1;
    return arrow::Status::OK();
  }

  const std::string& name_;
  const std::shared_ptr<arrow::Schema> schema_;
  const NextStored next_stored_;
  const int64_t batch_bytes_;
  BatchPtr stored_;
  int64_t done_ = 0;
  int64_t slice_rows_ = 0;
};

class IpcSource : public Source {
 public:
  IpcSource(InputFile file, const Context& context) : file_(std::move(file)), context_(context) {}

  arrow::Status ReadSchema(const ReadRequest& request) {
    ARROW_ASSIGN_OR_RAISE(const FilePtr file, file_.open());
    ARROW_ASSIGN_OR_RAISE(const auto magic, file->ReadAt(0, std::ssize(kFileMagic)));
    std::shared_ptr<arrow::Schema> whole;
    if (std::string_view(*magic) == kFileMagic) {
      ARROW_ASSIGN_OR_RAISE(const auto reader,
                            ipc::RecordBatchFileReader::Open(file, ReadOptions()));
      whole = reader->schema();
      batches_ = reader->num_record_batches();
    } else {
      ARROW_ASSIGN_OR_RAISE(const auto stream, AsStream(file, file_.size, kLocalReadBytes));
      const auto reader = ipc::RecordBatchStreamReader::Open(stream, ReadOptions());
      ARROW_RETURN_NOT_OK(Within("not an Arrow file or stream", reader.status()));
      whole = (*reader)->schema();
    }
    columns_ = WantedColumns(whole->fields(), request);
    arrow::FieldVector fields;
    for (const int column : columns_) fields.push_back(whole->field(column));
    schema_ = arrow::schema(std::move(fields), whole->metadata());
    // Arrow reads a whole batch in one request, and chosen columns in one for each buffer.
    if (schema_->num_fields() == whole->num_fields()) columns_.clear();
    return arrow::Status::OK();
  }

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }
  SourceTraits traits() const override { return {.ordered = true, .lanes = {.bulk = "Arrow IPC"}}; }

  arrow::Result<ReadPlan> Plan(Lane /*lane*/, const std::optional<KeyRange>& /*range*/) override {
    if (!batches_) return ReadPlan{{{.label = "the whole stream", .bytes = file_.size}}};
    ReadPlan plan;
    const int64_t average = file_.size / std::max(*batches_, 1) + 1;
    const int64_t step = context_.segment_bytes() / average + 1;
    for (int64_t first = 0; first < *batches_; first += step) {
      const int64_t end = std::min<int64_t>(first + step, *batches_);
      plan.splits.push_back({std::to_string(first) + " " + std::to_string(end),
                             "batches " + std::to_string(first) + " to " + std::to_string(end - 1),
                             (end - first) * average});
    }
    return plan;
  }

  arrow::Result<std::unique_ptr<BatchReader>> Open(const Split& split) override {
    auto next = batches_ ? ReadFile(split) : ReadStream();
    ARROW_RETURN_NOT_OK(Within(file_.name, next.status()));
    return std::make_unique<IpcReader>(file_.name, schema_, *std::move(next),
                                       context_.batch_bytes());
  }

 private:
  arrow::Result<NextStored> ReadFile(const Split& split) const {
    int next = 0;
    int end = 0;
    std::istringstream(split.token) >> next >> end;
    ARROW_ASSIGN_OR_RAISE(const FilePtr file, file_.open());
    ARROW_ASSIGN_OR_RAISE(auto reader,
                          ipc::RecordBatchFileReader::Open(file, ReadOptions(columns_)));
    if (next < 0 || end > reader->num_record_batches()) {
      return arrow::Status::Invalid("the file changed while it was read");
    }
    return [reader = std::move(reader), next, end]() mutable -> arrow::Result<BatchPtr> {
      if (next >= end) return nullptr;
      return reader->ReadRecordBatch(next++);
    };
  }

  arrow::Result<NextStored> ReadStream() const {
    ARROW_ASSIGN_OR_RAISE(const FilePtr file, file_.open());
    const int64_t size = file_.size;
    ARROW_ASSIGN_OR_RAISE(auto stream,
                          AsStream(file, size, file_.remote ? kRemoteReadBytes : kLocalReadBytes));
    ARROW_ASSIGN_OR_RAISE(auto reader,
                          ipc::RecordBatchStreamReader::Open(stream, ReadOptions(columns_)));
    return [reader = std::move(reader), stream, size]() -> arrow::Result<BatchPtr> {
      // Every writer marks the end. Without the mark, whoever piped the stream to us has died.
      ARROW_ASSIGN_OR_RAISE(const int64_t before, stream->Tell());
      if (before == size)
        return arrow::Status::Invalid("the stream is cut short: it has no end mark");
      ARROW_ASSIGN_OR_RAISE(BatchPtr batch, reader->Next());
      ARROW_ASSIGN_OR_RAISE(const int64_t after, stream->Tell());
      if (!batch && after < size) return arrow::Status::Invalid("data follows the stream's end");
      return batch;
    };
  }

  const InputFile file_;
  const Context& context_;
  std::optional<int> batches_;  // Unknown for a stream.
  std::vector<int> columns_;    // Empty for all.
  std::shared_ptr<arrow::Schema> schema_;
};

}  // namespace

arrow::Result<std::unique_ptr<Source>> OpenIpcSource(const InputFile& file,
                                                     const ReadRequest& request, Context& context) {
  auto source = std::make_unique<IpcSource>(file, context);
  ARROW_RETURN_NOT_OK(Within(file.name, source->ReadSchema(request)));
  return source;
}

}  // namespace bowshot
