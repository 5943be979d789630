// OpenGcs() of object_store.h.

#include <algorithm>
#include <chrono>
#include <deque>
#include <mutex>
#include <utility>

#include <arrow/filesystem/gcsfs.h>
#include <arrow/io/interfaces.h>

#include "connector/file/remote/object_store.h"
#include "connector/file/remote/settings.h"
#include "connector/file/store/local_store.h"

namespace bowshot::files {
namespace {

using arrow::fs::GcsOptions;
using StreamPtr = std::shared_ptr<arrow::io::OutputStream>;
using FilePtr = std::shared_ptr<arrow::io::RandomAccessFile>;

constexpr double kRetrySeconds = 30;
constexpr size_t kFilesKeptOpen = 16;

class GcsStore final : public ObjectStore {
 public:
  using ObjectStore::ObjectStore;

  // Arrow's stream completes its object even when it is aborted, and so leaves no upload open.
  arrow::Result<StreamPtr> Create(const std::string& path) override {
    auto stream = files().OpenOutputStream(path);
    ARROW_RETURN_NOT_OK(Failure("write", path, stream.status()));
    return stream;
  }

  arrow::Result<StreamPtr> Upload(const std::string& /*path*/) override { return nullptr; }

  arrow::Status Remove(const std::string& path) override {
    arrow::Status status = files().DeleteFile(path);
    if (status.ok()) return status;
    ARROW_ASSIGN_OR_RAISE(const Entry entry, Stat(path));
    return entry.kind == Entry::Kind::kFile ? Failure("remove", path, status) : arrow::Status::OK();
  }

 private:
  arrow::Result<int64_t> ReadRange(const Entry& file, int64_t start, int64_t size,
                                   uint8_t* out) override {
    if (size == file.size) {
      ARROW_ASSIGN_OR_RAISE(const auto whole, files().OpenInputStream(file.path));
      return whole->Read(size, out);
    }
    ARROW_ASSIGN_OR_RAISE(const FilePtr opened, OpenForRanges(file));
    return opened->ReadAt(start, size, out);
  }

  // Arrow's file begins to download the whole object on first use, whatever range is wanted. So
  // it is opened as seldom as may be, and sent to its end at once, which breaks that download off.
  arrow::Result<FilePtr> OpenForRanges(const Entry& file) {
    using Open = std::pair<std::string, FilePtr>;
    std::unique_lock lock(mutex_);
    if (const auto open = std::ranges::find(open_, file.path, &Open::first); open != open_.end()) {
      return open->second;
    }
    lock.unlock();
    ARROW_ASSIGN_OR_RAISE(FilePtr opened, files().OpenInputFile(file.path));
    ARROW_RETURN_NOT_OK(opened->Seek(file.size - 1));
    lock.lock();
    if (open_.size() == kFilesKeptOpen) open_.pop_front();
    return open_.emplace_back(file.path, std::move(opened)).second;
  }

  std::mutex mutex_;
  std::deque<std::pair<std::string, FilePtr>> open_;
};

arrow::Result<GcsOptions> WithCredentials(const Settings& settings, const Endpoint& endpoint) {
  std::string key = settings.Secret("key_body");
  if (const std::string path = settings.Get("key_file"); !path.empty()) {
    const auto disk = LocalStore();
    ARROW_ASSIGN_OR_RAISE(const Entry file, disk->Stat(path));
    ARROW_ASSIGN_OR_RAISE(key, ReadWhole(*disk, file));
  }
  if (!key.empty()) return GcsOptions::FromServiceAccountCredentials(key);
  if (const std::string token = settings.Secret("access_token"); !token.empty()) {
    return GcsOptions::FromAccessToken(token,
                                       std::chrono::system_clock::now() + std::chrono::hours(24));
  }
  // Credentials that were merely found are not sent without TLS, which means an emulator.
  const bool anonymous = settings.Flag("anonymous") || endpoint.scheme == "http";
  return anonymous ? GcsOptions::Anonymous() : GcsOptions::Defaults();
}

}  // namespace

arrow::Result<std::shared_ptr<Store>> OpenGcs(const Location& location, Context& context) {
  const Settings settings(location, context);
  ARROW_RETURN_NOT_OK(
      settings.Check({"endpoint", "key_file", "key_body", "access_token", "anonymous"}));
  std::string url = settings.Get("endpoint");
  if (const std::string emulator = settings.Get("", {"STORAGE_EMULATOR_HOST"});
      url.empty() && !emulator.empty()) {
    url = emulator.find("://") == std::string::npos ? "http://" + emulator : emulator;
  }
  ARROW_ASSIGN_OR_RAISE(const Endpoint endpoint, Endpoint::Parse(url));
  ARROW_ASSIGN_OR_RAISE(GcsOptions options, WithCredentials(settings, endpoint));
  options.scheme = endpoint.scheme;
  options.endpoint_override = endpoint.authority + endpoint.path;
  options.retry_limit_seconds = kRetrySeconds;
  ARROW_ASSIGN_OR_RAISE(auto files, arrow::fs::GcsFileSystem::Make(options));
  return std::make_shared<GcsStore>(std::move(files), "gs", options.endpoint_override);
}

}  // namespace bowshot::files
