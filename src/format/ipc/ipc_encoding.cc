#include "format/ipc/ipc_encoding.h"

#include <algorithm>
#include <utility>

#include <arrow/buffer.h>
#include <arrow/extension_type.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/message.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/type_traits.h>
#include <arrow/util/compression.h>

#include "core/context.h"
#include "core/error.h"
#include "core/types.h"
#include "format/codec_choice.h"

namespace bowshot {
namespace {

namespace ipc = arrow::ipc;

// Batches stand alone in the file, so a larger block would only leave the cache.
constexpr int64_t kBlockBytes = 4 << 20;

// Whether a slice refers to values beyond its own. A file has one dictionary for each column, which
// batches from many splits do not share, and each slice of views would repeat all their buffers.
bool SharesValues(const arrow::DataType& type) {
  if (type.id() == arrow::Type::EXTENSION) {
    return SharesValues(*static_cast<const arrow::ExtensionType&>(type).storage_type());
  }
  return type.id() == arrow::Type::DICTIONARY || arrow::is_binary_view_like(type.id()) ||
         std::ranges::any_of(type.fields(),
                             [](const auto& field) { return SharesValues(*field->type()); });
}

arrow::Result<ipc::IpcWriteOptions> WriteOptions(const Options& options) {
  using arrow::Compression;
  ARROW_ASSIGN_OR_RAISE(CodecChoice choice, ChooseCodec(options, Compression::UNCOMPRESSED));
  if (choice.codec == Compression::SNAPPY || choice.codec == Compression::GZIP) {
    return UsageError("Arrow files take --compression zstd, lz4 or none");
  }
  if (choice.codec == Compression::LZ4) choice.codec = Compression::LZ4_FRAME;
  ipc::IpcWriteOptions write;
  write.use_threads = false;
  ARROW_ASSIGN_OR_RAISE(
      write.codec,
      arrow::util::Codec::Create(choice.codec,
                                 choice.level.value_or(arrow::util::kUseDefaultCompressionLevel)));
  return write;
}

// Holds one message for each batch. Without a codec, a message shares its batch's buffers.
class IpcEncoder : public BlockEncoder {
 public:
  IpcEncoder(const ipc::IpcWriteOptions& options, int64_t memory)
      : options_(options), limit_(std::clamp<int64_t>(memory, 1, kBlockBytes)) {}

  arrow::Result<int64_t> Add(const std::shared_ptr<arrow::RecordBatch>& batch) override {
    if (full()) return 0;
    ipc::IpcPayload message;
    ARROW_RETURN_NOT_OK(ipc::GetRecordBatchPayload(*batch, options_, &message));
    bytes_ += ipc::GetPayloadSize(message, options_);
    // A compressed buffer keeps the capacity of the raw one.
    raw_bytes_ += message.raw_body_length;
    messages_.push_back(std::move(message));
    return batch->num_rows();
  }

  bool full() const override { return std::max(bytes_, raw_bytes_) >= limit_; }
  int64_t bytes() const override { return bytes_; }
  arrow::Status Seal() override { return arrow::Status::OK(); }

  std::shared_ptr<arrow::Buffer> TakeSealed() override {
    auto joined = Join().ValueOr(nullptr);
    if (joined) Clear();
    return joined;
  }

  void PutSealed(std::shared_ptr<arrow::Buffer> bytes) override {
    bytes_ = bytes->size();
    joined_ = std::move(bytes);
  }

  arrow::Status MoveTo(ipc::internal::IpcPayloadWriter& writer) {
    if (joined_) ARROW_RETURN_NOT_OK(Separate());
    for (const ipc::IpcPayload& message : messages_) {
      ARROW_RETURN_NOT_OK(writer.WritePayload(message));
    }
    Clear();
    return arrow::Status::OK();
  }

 private:
  void Clear() {
    messages_.clear();
    bytes_ = raw_bytes_ = 0;
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Join() const {
    ARROW_ASSIGN_OR_RAISE(const auto stream, arrow::io::BufferOutputStream::Create(bytes_ + 1));
    for (const ipc::IpcPayload& message : messages_) {
      int32_t metadata_length = 0;
      ARROW_RETURN_NOT_OK(ipc::WriteIpcPayload(message, options_, stream.get(), &metadata_length));
    }
    return stream->Finish();
  }

  arrow::Status Separate() {
    arrow::io::BufferReader stream(std::exchange(joined_, nullptr));
    while (true) {
      ARROW_ASSIGN_OR_RAISE(const auto message, ipc::ReadMessage(&stream));
      if (!message) return arrow::Status::OK();
      messages_.push_back(
          {message->type(), message->metadata(), {message->body()}, {}, message->body_length()});
    }
  }

  const ipc::IpcWriteOptions& options_;
  const int64_t limit_;
  std::vector<ipc::IpcPayload> messages_;
  std::shared_ptr<arrow::Buffer> joined_;  // What PutSealed() was given.
  int64_t bytes_ = 0;
  int64_t raw_bytes_ = 0;
};

class IpcFile : public FileWriter {
 public:
  IpcFile(std::shared_ptr<arrow::io::OutputStream> stream,
          std::unique_ptr<ipc::internal::IpcPayloadWriter> writer, const ipc::IpcPayload& schema)
      : stream_(std::move(stream)), writer_(std::move(writer)), schema_(schema) {}

  arrow::Status Append(BlockEncoder& block) override {
    ARROW_RETURN_NOT_OK(Begin());
    return static_cast<IpcEncoder&>(block).MoveTo(*writer_);
  }

  arrow::Status Finish() override {
    ARROW_RETURN_NOT_OK(Begin());
    return writer_->Close();
  }

 private:
  arrow::Status Begin() {
    if (std::exchange(begun_, true)) return arrow::Status::OK();
    ARROW_RETURN_NOT_OK(writer_->Start());
    return writer_->WritePayload(schema_);
  }

  std::shared_ptr<arrow::io::OutputStream> stream_;
  std::unique_ptr<ipc::internal::IpcPayloadWriter> writer_;
  const ipc::IpcPayload& schema_;
  bool begun_ = false;
};

class IpcEncoding : public FileEncoding {
 public:
  IpcEncoding(std::shared_ptr<arrow::Schema> schema, ipc::IpcPayload schema_message,
              ipc::IpcWriteOptions options, bool piped)
      : schema_(std::move(schema)),
        schema_message_(std::move(schema_message)),
        options_(std::move(options)),
        piped_(piped) {}

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  std::vector<std::string> type_names() const override {
    std::vector<std::string> names;
    for (const auto& field : schema_->fields()) names.push_back(field->type()->ToString());
    return names;
  }

  arrow::Result<std::unique_ptr<BlockEncoder>> NewEncoder(int64_t memory) const override {
    return std::make_unique<IpcEncoder>(options_, memory);
  }

  arrow::Result<std::unique_ptr<FileWriter>> NewFile(
      std::shared_ptr<arrow::io::OutputStream> stream) const override {
    ARROW_ASSIGN_OR_RAISE(
        auto writer, piped_
                         ? ipc::internal::MakePayloadStreamWriter(stream.get(), options_)
                         : ipc::internal::MakePayloadFileWriter(stream.get(), schema_, options_));
    return std::make_unique<IpcFile>(std::move(stream), std::move(writer), schema_message_);
  }

 private:
  const std::shared_ptr<arrow::Schema> schema_;
  const ipc::IpcPayload schema_message_;
  const ipc::IpcWriteOptions options_;
  const bool piped_;
};

}  // namespace

arrow::Result<std::unique_ptr<FileEncoding>> MakeIpcEncoding(const EncodingRequest& request,
                                                             Context& context) {
  ARROW_ASSIGN_OR_RAISE(auto options, WriteOptions(context.options()));
  arrow::FieldVector fields = request.offered->fields();
  for (auto& field : fields) {
    if (SharesValues(*field->type())) field = field->WithType(PlainType(field->type()));
  }
  auto schema = arrow::schema(std::move(fields), request.offered->metadata());
  ipc::IpcPayload message;
  ARROW_RETURN_NOT_OK(
      ipc::GetSchemaPayload(*schema, options, ipc::DictionaryFieldMapper(*schema), &message));
  return std::make_unique<IpcEncoding>(std::move(schema), std::move(message), std::move(options),
                                       request.piped);
}

}  // namespace bowshot
