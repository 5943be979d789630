#include "ingest/wire/ipc_preflight.h"

#include <cstring>

namespace bowshot::wire {
namespace {

// The slots of Message.fbs, one table a line.
enum { kVersion = 0, kHeaderType = 1, kHeader = 2, kBodyLength = 3 };
enum { kLength = 0, kBuffers = 2, kCompression = 3 };
enum { kDictionaryData = 1 };

constexpr int16_t kV5 = 4;
constexpr int64_t kBufferEntryBytes = 16;
constexpr int64_t kStoredPlain = -1;
constexpr int32_t kContinuation = -1;
// Far above any budget, and low enough that sums over a stream cannot overflow unnoticed.
constexpr int64_t kMaxExpandedBytes = int64_t{1} << 40;

arrow::Status Malformed(std::string_view what) {
  return arrow::Status::Invalid("malformed Arrow IPC: ", what);
}

// Reads values at any position. One that is out of bounds reads as 0 and is remembered.
class Bytes {
 public:
  explicit Bytes(std::string_view bytes) : bytes_(bytes) {}

  bool overran() const { return overran_; }

  template <typename T>
  T At(int64_t position) {
    T value = 0;
    if (position < 0 || position > std::ssize(bytes_) - static_cast<int64_t>(sizeof(T))) {
      overran_ = true;
    } else {
      std::memcpy(&value, bytes_.data() + position, sizeof(T));
    }
    return value;
  }

  // Returns the position of a flatbuffer table's field, or 0 if it is absent.
  int64_t Slot(int64_t table, int slot) {
    const int64_t vtable = table - At<int32_t>(table);
    const int entry = 4 + 2 * slot;
    const int offset = entry < At<uint16_t>(vtable) ? At<uint16_t>(vtable + entry) : 0;
    return offset == 0 ? 0 : table + offset;
  }

  template <typename T>
  T Scalar(int64_t table, int slot) {
    const int64_t field = Slot(table, slot);
    return field == 0 ? 0 : At<T>(field);
  }

  // Returns the position of the table or vector that a field refers to, or 0.
  int64_t Child(int64_t table, int slot) {
    const int64_t field = Slot(table, slot);
    return field == 0 ? 0 : field + At<uint32_t>(field);
  }

 private:
  std::string_view bytes_;
  bool overran_ = false;
};

arrow::Result<int64_t> ExpandedSize(const IpcMessage& message, int64_t offset, int64_t length) {
  if (offset < 0 || length < 0 || length > std::ssize(message.body) - offset) {
    return Malformed("a buffer lies outside the body");
  }
  if (!message.compressed || length == 0) return length;
  if (length < 8) return Malformed("a compressed buffer lacks its length");
  const auto declared = Bytes(message.body).At<int64_t>(offset);
  if (declared < kStoredPlain) return Malformed("a buffer has a negative length");
  return declared == kStoredPlain ? length - 8 : declared;
}

arrow::Status MeasureBatch(Bytes& header, int64_t batch, IpcMessage& message) {
  if (batch == 0) return Malformed("a message lacks its batch");
  message.rows = header.Scalar<int64_t>(batch, kLength);
  if (message.rows < 0) return Malformed("a batch has a negative length");
  message.compressed = header.Child(batch, kCompression) != 0;
  const int64_t buffers = header.Child(batch, kBuffers);
  const int64_t count = buffers == 0 ? 0 : header.At<uint32_t>(buffers);
  for (int64_t i = 0; i < count && !header.overran(); ++i) {
    const int64_t entry = buffers + 4 + i * kBufferEntryBytes;
    ARROW_ASSIGN_OR_RAISE(const int64_t size, ExpandedSize(message, header.At<int64_t>(entry),
                                                           header.At<int64_t>(entry + 8)));
    if (size > kMaxExpandedBytes - message.expanded_bytes) {
      return Malformed("a batch declares more than 1 TiB");
    }
    message.expanded_bytes += size;
  }
  return arrow::Status::OK();
}

}  // namespace

arrow::Result<IpcMessage> PreflightMessage(std::string_view header, std::string_view body) {
  Bytes bytes(header);
  const int64_t root = bytes.At<uint32_t>(0);
  const auto kind = bytes.Scalar<uint8_t>(root, kHeaderType);
  const auto body_length = bytes.Scalar<int64_t>(root, kBodyLength);
  if (kind < 1 || kind > 3) return Malformed("not a schema, a dictionary or a record batch");
  if (body_length < 0 || body_length > std::ssize(body)) return Malformed("the body is cut short");
  // Arrow would expand such a body, though the batch does not say that it is compressed.
  if (bytes.Scalar<int16_t>(root, kVersion) < kV5 &&
      header.find("ARROW:experimental_compression") != std::string_view::npos) {
    return Malformed("the compression of Arrow 0.17 is not supported");
  }

  IpcMessage message{static_cast<IpcMessage::Kind>(kind), header, body.substr(0, body_length)};
  int64_t table = bytes.Child(root, kHeader);
  if (table != 0 && message.kind == IpcMessage::Kind::kDictionary) {
    table = bytes.Child(table, kDictionaryData);
  }
  if (message.kind != IpcMessage::Kind::kSchema) {
    ARROW_RETURN_NOT_OK(MeasureBatch(bytes, table, message));
  }
  if (bytes.overran()) return Malformed("the header is cut short");
  return message;
}

arrow::Result<std::vector<IpcMessage>> PreflightStream(std::string_view stream) {
  std::vector<IpcMessage> messages;
  int64_t expanded = 0;
  while (!stream.empty()) {
    Bytes bytes(stream);
    const int64_t start = bytes.At<int32_t>(0) == kContinuation ? 8 : 4;
    const int64_t length = bytes.At<int32_t>(start - 4);
    if (bytes.overran() || length < 0 || length > std::ssize(stream) - start) {
      return Malformed("the stream is cut short");
    }
    stream.remove_prefix(start);
    if (length == 0) {
      if (!stream.empty()) return Malformed("bytes follow the end of the stream");
      break;
    }
    ARROW_ASSIGN_OR_RAISE(const IpcMessage message,
                          PreflightMessage(stream.substr(0, length), stream.substr(length)));
    expanded += message.expanded_bytes;
    if (expanded > kMaxExpandedBytes) return Malformed("a stream declares more than 1 TiB");
    stream.remove_prefix(length + message.body.size());
    messages.push_back(message);
  }
  return messages;
}

}  // namespace bowshot::wire
