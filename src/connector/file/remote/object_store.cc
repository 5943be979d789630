#include "connector/file/remote/object_store.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include <arrow/buffer.h>
#include <arrow/filesystem/filesystem.h>

#include "connector/file/remote/lease.h"
#include "connector/file/store/posix.h"
#include "core/error.h"
#include "core/strings.h"

namespace bowshot::files {
namespace {

Entry EntryOf(const arrow::fs::FileInfo& info) {
  const std::string path = WithoutLastSlash(info.path());
  if (info.IsDirectory()) return {path, Entry::Kind::kFolder};
  if (!info.IsFile()) return {path};
  const auto time = std::chrono::time_point_cast<std::chrono::microseconds>(info.mtime());
  return {path, Entry::Kind::kFile, info.size(), time.time_since_epoch().count()};
}

// Uploads to the path itself where it can. Otherwise it uploads into a hidden folder that belongs
// to the path, and has the store copy from there.
class ObjectReplacement final : public Replacement {
 public:
  ObjectReplacement(ObjectStore& store, const std::string& path)
      : store_(store),
        path_(path),
        hidden_folder_(
            JoinPath(Parent(path), std::string(kWorkFolder) + '-').append(BaseName(path))) {}

  ~ObjectReplacement() override {
    stream_.reset();
    if (!staged_.path.empty()) std::ignore = store_.Remove(staged_.path);
  }

  arrow::Status Begin(bool read_back) {
    if (!read_back) ARROW_RETURN_NOT_OK(store_.Upload(path_).Value(&stream_));
    if (stream_) return arrow::Status::OK();
    staged_ = {JoinPath(hidden_folder_, RandomHex(16) + ".tmp"), Entry::Kind::kFile};
    return store_.Create(staged_.path).Value(&stream_);
  }

  std::shared_ptr<arrow::io::OutputStream> stream() override { return stream_; }

  arrow::Result<InputFile> Staged() override {
    ARROW_RETURN_NOT_OK(Close());
    InputFile input = store_.Input(staged_);
    input.name = store_.Name(path_);
    return input;
  }

  arrow::Status Publish() override {
    ARROW_RETURN_NOT_OK(Close());
    if (!staged_.path.empty()) ARROW_RETURN_NOT_OK(store_.Move(staged_, path_));
    RemoveLeftovers();
    return arrow::Status::OK();
  }

 private:
  arrow::Status Close() {
    if (stream_->closed()) return arrow::Status::OK();
    ARROW_ASSIGN_OR_RAISE(staged_.size, stream_->Tell());
    return stream_->Close();
  }

  // Nothing tells a dead run's upload from a live one's. But a live run that began before this
  // file was published has lost the race for the path, and may as well fail. Credentials that may
  // only write are enough for the rest, so failures here are passed over.
  void RemoveLeftovers() {
    const int64_t published = store_.Stat(path_).ValueOr(Entry()).modified;
    const int64_t second_after = published + 1'000'000;  // Some stores round times down.
    store_.AbortUploads(path_, second_after);
    for (const Entry& file : store_.List(hidden_folder_, false).ValueOr(std::vector<Entry>())) {
      if (file.kind != Entry::Kind::kFile || file.modified >= second_after) continue;
      store_.AbortUploads(file.path, INT64_MAX);
      std::ignore = store_.Remove(file.path);
    }
  }

  ObjectStore& store_;
  const std::string path_;
  const std::string hidden_folder_;
  Entry staged_;  // Without a path if the upload is direct.
  std::shared_ptr<arrow::io::OutputStream> stream_;
};

}  // namespace

ObjectStore::ObjectStore(std::shared_ptr<arrow::fs::FileSystem> files, std::string scheme,
                         std::string server)
    : files_(std::move(files)),
      scheme_(std::move(scheme)),
      server_(std::move(server)),
      cache_(std::make_shared<RangeCache>()) {}

arrow::Result<Entry> ObjectStore::Stat(const std::string& path) {
  const auto info = files_->GetFileInfo(path);
  ARROW_RETURN_NOT_OK(Failure("open", path, info.status()));
  Entry entry = EntryOf(*info);
  entry.path = path;
  return entry;
}

arrow::Result<std::vector<Entry>> ObjectStore::List(const std::string& folder, bool recursive) {
  arrow::fs::FileSelector selector;
  selector.base_dir = folder;
  selector.allow_not_found = true;
  selector.recursive = recursive;
  const auto infos = files_->GetFileInfo(selector);
  ARROW_RETURN_NOT_OK(Failure("list", folder, infos.status()));
  std::vector<Entry> entries;
  for (const arrow::fs::FileInfo& info : *infos) {
    // Hadoop marks a folder with an empty object of this name.
    if (info.path().ends_with("_$folder$") || (recursive && !info.IsFile())) continue;
    entries.push_back(EntryOf(info));
  }
  return entries;
}

InputFile ObjectStore::Input(const Entry& file) {
  const auto fetch = [store = shared_from_this(), file](int64_t start, int64_t size, uint8_t* out) {
    const arrow::Result<int64_t> got = store->ReadRange(file, start, size, out);
    if (!got.ok() || *got == size) return store->Failure("read", file.path, got.status());
    return arrow::Status::IOError(store->Name(file.path), " changed while it was read");
  };
  return cache_->Input(Name(file.path), file.size, fetch);
}

arrow::Result<int64_t> ObjectStore::ReadRange(const Entry& file, int64_t start, int64_t size,
                                              uint8_t* out) {
  // With the size known, opening takes no request.
  arrow::fs::FileInfo info(file.path, arrow::fs::FileType::File);
  info.set_size(file.size);
  ARROW_ASSIGN_OR_RAISE(const auto opened, files_->OpenInputFile(info));
  return opened->ReadAt(start, size, out);
}

arrow::Result<std::unique_ptr<Replacement>> ObjectStore::Replace(const std::string& path,
                                                                 bool read_back) {
  auto replacement = std::make_unique<ObjectReplacement>(*this, path);
  ARROW_RETURN_NOT_OK(replacement->Begin(read_back));
  return replacement;
}

arrow::Status ObjectStore::Move(const Entry& from, const std::string& to) {
  ARROW_RETURN_NOT_OK(Copy(from, to));
  return Remove(from.path);
}

arrow::Status ObjectStore::Copy(const Entry& from, const std::string& to) {
  return Failure("write", to, files_->CopyFile(from.path, to));
}

arrow::Status ObjectStore::CopyByUpload(const Entry& from, const std::string& to) {
  constexpr int64_t kStep = 16 << 20;
  ARROW_ASSIGN_OR_RAISE(const auto input, Input(from).open());
  ARROW_ASSIGN_OR_RAISE(const auto output, Upload(to));
  for (int64_t done = 0; done < from.size; done += kStep) {
    ARROW_ASSIGN_OR_RAISE(const auto bytes, input->ReadAt(done, kStep));
    ARROW_RETURN_NOT_OK(output->Write(bytes));
  }
  return output->Close();
}

arrow::Result<std::unique_ptr<FolderLock>> ObjectStore::Lock(const std::string& folder) {
  return TakeLease(*this, folder);
}

arrow::Status ObjectStore::Failure(std::string_view action, const std::string& path,
                                   const arrow::Status& cause) const {
  return cause.ok() ? cause : Within("cannot " + std::string(action) + ' ' + Name(path), cause);
}

std::pair<std::string, std::string> BucketAndKey(const std::string& path) {
  const size_t slash = std::min(path.find('/'), path.size());
  return {path.substr(0, slash), path.substr(std::min(slash + 1, path.size()))};
}

}  // namespace bowshot::files
