#include "ingest/server/log_files.h"

#include <algorithm>
#include <fstream>
#include <set>

#include <arrow/buffer.h>
#include <arrow/io/file.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/type.h>
#include <arrow/util/io_util.h>
#include <arrow/util/key_value_metadata.h>
#include <fcntl.h>
#include <unistd.h>

#include "core/error.h"
#include "core/strings.h"
#include "ingest/server/log_record.h"

namespace bowshot::server {
namespace {

namespace fs = std::filesystem;

// An IPC schema message, with the rest of the state in its metadata.
constexpr std::string_view kStateFile = "state";
constexpr std::string_view kVersion = "1";
constexpr std::string_view kProducer = "producer:";
constexpr std::string_view kSegmentSuffix = ".arrows";

arrow::Status WriteDurably(const fs::path& path, std::string_view bytes) {
  const fs::path staged = path.string() + ".new";
  std::ofstream file(staged, std::ios::binary);
  file << bytes;
  file.close();
  if (!file) return SystemError("writing " + staged.string());
  ARROW_RETURN_NOT_OK(SyncPath(staged));
  if (rename(staged.c_str(), path.c_str()) != 0) return SystemError("writing " + path.string());
  return SyncPath(path.parent_path());
}

arrow::Result<LogState> ReadState(const fs::path& path) {
  ARROW_ASSIGN_OR_RAISE(const auto file, arrow::io::ReadableFile::Open(path));
  arrow::ipc::DictionaryMemo memo;
  ARROW_ASSIGN_OR_RAISE(const auto schema, arrow::ipc::ReadSchema(file.get(), &memo));
  const auto& labels = schema->metadata();
  const auto label = [&](const char* key) { return labels ? labels->Get(key).ValueOr("") : ""; };
  const auto published = ParseInteger(label("published"));
  if (label("version") != kVersion || !published)
    return arrow::Status::Invalid("it is damaged, or was written by a later bowshot");
  LogState state{label("name"), label("log_id"), schema->RemoveMetadata(), *published};
  for (const auto& [key, value] : labels->sorted_pairs()) {
    if (key.starts_with(kProducer))
      state.producers[key.substr(kProducer.size())] = ParseInteger(value).value_or(0);
  }
  return state;
}

// Only the last segment was being written, so only it may end in part of a record.
arrow::Result<Segment> RecoverSegment(const fs::path& path, std::string_view schema, bool last,
                                      const std::function<void(std::string_view)>& say) {
  Segment segment;
  ARROW_ASSIGN_OR_RAISE(const auto file,
                        arrow::io::MemoryMappedFile::Open(path, arrow::io::FileMode::READ));
  ARROW_ASSIGN_OR_RAISE(const int64_t size, file->GetSize());
  ARROW_ASSIGN_OR_RAISE(const auto buffer, file->Read(size));
  const std::string_view bytes(*buffer);
  if (bytes.starts_with(schema)) {
    const size_t records = ScanRecords(bytes.substr(schema.size()), [&](const Stamp& stamp) {
      if (!stamp.producer.empty()) segment.producers[stamp.producer] = stamp.units;
    });
    // A sealed segment is kept even without rows: the target may have noted its number, and would
    // pass over other rows that came under it.
    if (records > 0 || bytes.substr(schema.size()) == kEndMark)
      segment.bytes = static_cast<int64_t>(schema.size() + records);
  }
  const std::string_view tail = bytes.substr(segment.bytes);
  if (tail == kEndMark) {
    segment.bytes = size;
    ARROW_RETURN_NOT_OK(SyncPath(path));
    return segment;
  }
  if (!last) return arrow::Status::Invalid("it is damaged from byte ", segment.bytes, " on");
  if (HoldsSeveralRecords(tail) || tail.ends_with(kEndMark)) {
    // A power cut can leave this, and so can a fault of the disk under acknowledged rows.
    ARROW_RETURN_NOT_OK(WriteDurably(path.string() + ".damaged", tail));
    say(path.string() + " is damaged from byte " + std::to_string(segment.bytes) +
        " on. That part is kept beside it, and is not published");
  }
  if (truncate(path.c_str(), segment.bytes) != 0) return SystemError("cutting it");
  if (segment.bytes == 0) return segment;
  if (!(std::ofstream(path, std::ios::binary | std::ios::app) << kEndMark << std::flush))
    return SystemError("sealing it");
  segment.bytes += std::ssize(kEndMark);
  ARROW_RETURN_NOT_OK(SyncPath(path));
  return segment;
}

// Returns a segment's schema message, which another version of Arrow may have encoded otherwise,
// if it is the table's schema.
std::string SchemaBytesOf(const fs::path& path, const arrow::Schema& expected) {
  const auto read = [&]() -> arrow::Result<std::string> {
    ARROW_ASSIGN_OR_RAISE(const auto file, arrow::io::ReadableFile::Open(path));
    arrow::ipc::DictionaryMemo memo;
    ARROW_ASSIGN_OR_RAISE(const auto schema, arrow::ipc::ReadSchema(file.get(), &memo));
    if (!schema->Equals(expected)) return "";
    ARROW_ASSIGN_OR_RAISE(const int64_t length, file->Tell());
    ARROW_ASSIGN_OR_RAISE(const auto bytes, file->ReadAt(0, length));
    return bytes->ToString();
  };
  return read().ValueOr("");
}

}  // namespace

arrow::Status WriteState(const fs::path& folder, const LogState& state) {
  const auto labels = arrow::key_value_metadata(
      {"version", "name", "log_id", "published"},
      {std::string(kVersion), state.client_name, state.log_id, std::to_string(state.published)});
  for (const auto& [producer, units] : state.producers)
    labels->Append(std::string(kProducer) + producer, std::to_string(units));
  ARROW_ASSIGN_OR_RAISE(const auto bytes, EncodeSchema(*state.schema->WithMetadata(labels)));
  return WriteDurably(folder / kStateFile, std::string_view(*bytes));
}

bool HasState(const fs::path& folder) { return fs::exists(folder / kStateFile); }

arrow::Result<Recovered> Recover(const fs::path& folder,
                                 const std::function<void(std::string_view)>& say) {
  Recovered log;
  ARROW_RETURN_NOT_OK(
      Within((folder / kStateFile).string(), ReadState(folder / kStateFile).Value(&log.state)));
  std::set<int64_t> numbers;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const auto number = ParseInteger(entry.path().stem().string());
    if (number && entry.path().extension() == kSegmentSuffix) numbers.insert(*number);
  }
  for (const int64_t number : numbers) {
    const fs::path path = SegmentPath(folder, number);
    Segment segment;
    if (number > log.state.published && fs::file_size(path) > 0) {
      const std::string schema = SchemaBytesOf(path, *log.state.schema);
      ARROW_RETURN_NOT_OK(
          Within(path.string(),
                 RecoverSegment(path, schema, number == *numbers.rbegin(), say).Value(&segment)));
    }
    segment.number = number;
    if (segment.bytes > 0) {
      log.segments.push_back(std::move(segment));
    } else {
      fs::remove(path);
    }
  }
  ARROW_RETURN_NOT_OK(SyncPath(folder));
  return log;
}

fs::path SegmentPath(const fs::path& folder, int64_t number) {
  constexpr size_t kWidth = 12;
  const std::string digits = std::to_string(number);
  return folder / (std::string(kWidth - std::min(kWidth, digits.size()), '0') + digits +
                   std::string(kSegmentSuffix));
}

arrow::Status SyncPath(const fs::path& path) {
  const arrow::internal::FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.closed() || fsync(file.fd()) != 0) return SystemError("syncing " + path.string());
  return arrow::Status::OK();
}

}  // namespace bowshot::server
