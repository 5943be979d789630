#include "connector/file/store/local_store.h"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <set>

#include <arrow/io/file.h>
#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "connector/file/store/disk_output.h"
#include "connector/file/store/posix.h"
#include "core/error.h"
#include "core/strings.h"

namespace bowshot::files {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPendingPrefix = ".bowshot-";
constexpr std::string_view kPendingSuffix = ".tmp";

Entry EntryOf(std::string path, const struct stat& status) {
  const int64_t modified = status.st_mtim.tv_sec * 1'000'000 + status.st_mtim.tv_nsec / 1000;
  if (S_ISREG(status.st_mode))
    return {std::move(path), Entry::Kind::kFile, status.st_size, modified};
  return {std::move(path), S_ISDIR(status.st_mode) ? Entry::Kind::kFolder : Entry::Kind::kPipe};
}

InputFile LocalInput(const std::string& path, const std::string& name, int64_t size) {
  return {.name = name,
          .size = size,
          .open = [path, name]() -> arrow::Result<std::shared_ptr<arrow::io::RandomAccessFile>> {
            const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
            if (file < 0) return SystemError("cannot open " + name);
            return arrow::io::ReadableFile::Open(file);
          }};
}

// Calls `visit` with the descriptor of the folder and each name in it.
arrow::Status ForEachName(const std::string& folder,
                          const std::function<arrow::Status(int, const char*)>& visit) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.empty() ? "." : folder.c_str()),
                                                    closedir);
  if (!listing) {
    if (errno == ENOENT || errno == ENOTDIR) return arrow::Status::OK();
    return SystemError("cannot list " + folder);
  }
  while (true) {
    errno = 0;
    const dirent* entry = readdir(listing.get());
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..")
      ARROW_RETURN_NOT_OK(visit(dirfd(listing.get()), entry->d_name));
  }
  return errno == 0 ? arrow::Status::OK() : SystemError("cannot list " + folder);
}

// Follows symbolic links, but into no folder twice.
class Walk {
 public:
  explicit Walk(bool recursive) : recursive_(recursive) {}

  arrow::Status Enter(const std::string& folder) {
    struct stat status{};
    if (recursive_ && stat(folder.empty() ? "." : folder.c_str(), &status) == 0 &&
        !entered_.emplace(status.st_dev, status.st_ino).second) {
      return arrow::Status::OK();
    }
    return ForEachName(folder,
                       [&](int parent, const char* name) { return Visit(folder, parent, name); });
  }

  std::vector<Entry> entries;

 private:
  arrow::Status Visit(const std::string& folder, int parent, const char* name) {
    std::string path = JoinPath(folder, name);
    struct stat status{};
    if (fstatat(parent, name, &status, 0) != 0) {
      if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
        return errno == ENOENT ? arrow::Status::OK() : SystemError("cannot read " + path);
      }
      // A broken link is listed, so that a reader fails rather than misses its rows.
      status.st_mode = S_IFREG;
    }
    if (recursive_ && S_ISDIR(status.st_mode)) {
      return IsHidden(name) ? arrow::Status::OK() : Enter(path);
    }
    entries.push_back(EntryOf(std::move(path), status));
    return arrow::Status::OK();
  }

  const bool recursive_;
  std::set<std::pair<dev_t, ino_t>> entered_;
};

// Adds the folders that it creates to `made`, the outermost first.
arrow::Status MakeMissingFolders(const std::string& path, std::vector<std::string>& made) {
  if (path.empty()) return arrow::Status::OK();
  int result = mkdir(path.c_str(), 0777);
  if (result != 0 && errno == ENOENT) {
    ARROW_RETURN_NOT_OK(MakeMissingFolders(std::string(Parent(path)), made));
    result = mkdir(path.c_str(), 0777);
  }
  if (result == 0) made.push_back(path);
  return result == 0 || errno == EEXIST ? arrow::Status::OK()
                                        : SystemError("cannot create the folder " + path);
}

arrow::Status SyncPath(const std::string& path) {
  const Descriptor file = OpenPath(path, O_RDONLY);
  // A folder may be writable without being readable, and some file systems sync no folders.
  if (!file && (errno == ENOENT || errno == EACCES)) return arrow::Status::OK();
  if (file && (fsync(file.get()) == 0 || errno == EINVAL)) return arrow::Status::OK();
  return SystemError("cannot write " + path);
}

// The folders that a run had to create. Those that it leaves empty are removed again.
class MadeFolders {
 public:
  MadeFolders() = default;
  MadeFolders(const MadeFolders&) = delete;
  ~MadeFolders() {
    for (auto folder = made_.rbegin(); folder != made_.rend(); ++folder) rmdir(folder->c_str());
  }

  arrow::Status Make(const std::string& path) {
    ARROW_RETURN_NOT_OK(MakeMissingFolders(path, made_));
    for (const std::string& folder : made_) {
      ARROW_RETURN_NOT_OK(SyncPath(std::string(Parent(folder))));
    }
    return arrow::Status::OK();
  }

 private:
  std::vector<std::string> made_;
};

// Whether `path` still names the open file. A lock on a file that was removed holds off nobody.
bool IsStillAt(const Descriptor& file, const std::string& path) {
  struct stat opened{};
  struct stat named{};
  return fstat(file.get(), &opened) == 0 && stat(path.c_str(), &named) == 0 &&
         opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

// A running job holds a lock on its pending file, and the kernel drops it when the job dies.
void RemoveAbandonedFiles(const std::string& folder) {
  std::ignore = ForEachName(folder, [](int parent, const char* name) {
    const std::string_view text = name;
    if (text.starts_with(kPendingPrefix) && text.ends_with(kPendingSuffix)) {
      const Descriptor file(openat(parent, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
      if (file && flock(file.get(), LOCK_SH | LOCK_NB) == 0) unlinkat(parent, name, 0);
    }
    return arrow::Status::OK();
  });
}

// Writes beside the target under a hidden name, and renames.
class LocalReplacement final : public Replacement {
 public:
  explicit LocalReplacement(std::string name) : name_(std::move(name)), path_(name_) {}
  ~LocalReplacement() override {
    if (file_) unlink(pending_.c_str());
  }

  arrow::Status Begin() {
    ARROW_ASSIGN_OR_RAISE(const std::optional<struct stat> earlier, FindEarlierFile());
    const std::string folder(Parent(path_));
    ARROW_RETURN_NOT_OK(folders_.Make(folder));
    RemoveAbandonedFiles(folder);
    ARROW_RETURN_NOT_OK(CreatePending(folder, earlier ? 0600 : 0666));
    if (earlier) TakeOverPermissions(*earlier);
    Descriptor copy(fcntl(file_.get(), F_DUPFD_CLOEXEC, 0));
    if (!copy) return SystemError("cannot create " + name_);
    stream_ = std::make_shared<DiskOutput>(std::move(copy), name_);
    return arrow::Status::OK();
  }

  std::shared_ptr<arrow::io::OutputStream> stream() override { return stream_; }

  arrow::Result<InputFile> Staged() override {
    ARROW_RETURN_NOT_OK(stream_->Close());
    return LocalInput(pending_, name_, *stream_->Tell());
  }

  arrow::Status Publish() override {
    ARROW_RETURN_NOT_OK(stream_->Close());
    if (fsync(file_.get()) != 0) return SystemError("cannot write " + name_);
    if (rename(pending_.c_str(), path_.c_str()) != 0) return SystemError("cannot replace " + name_);
    file_ = Descriptor();
    return SyncPath(std::string(Parent(path_)));
  }

 private:
  // As cp does, writes through a symbolic link, and respects a file that is read-only.
  arrow::Result<std::optional<struct stat>> FindEarlierFile() {
    struct stat status{};
    if (lstat(name_.c_str(), &status) != 0) return std::nullopt;
    std::error_code error;
    path_ = fs::canonical(name_, error).string();
    if (error) {
      return arrow::Status::IOError("cannot write through the symbolic link ", name_, ": ",
                                    error.message());
    }
    if (stat(path_.c_str(), &status) != 0 ||
        faccessat(AT_FDCWD, path_.c_str(), W_OK, AT_EACCESS) != 0) {
      return SystemError("cannot replace " + name_);
    }
    return status;
  }

  arrow::Status CreatePending(const std::string& folder, mode_t mode) {
    // Until it is locked, another run may take the file for abandoned.
    do {
      const std::string name = std::string(kPendingPrefix) + RandomHex(16);
      pending_ = JoinPath(folder, name).append(kPendingSuffix);
      file_ = Descriptor(open(pending_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
      if (!file_) return SystemError("cannot create " + name_);
      flock(file_.get(), LOCK_EX);
    } while (!IsStillAt(file_, pending_));
    return arrow::Status::OK();
  }

  // Only root may give a file away. A group that cannot be kept takes its permissions with it.
  void TakeOverPermissions(const struct stat& earlier) const {
    const bool same_group = fchown(file_.get(), earlier.st_uid, earlier.st_gid) == 0 ||
                            fchown(file_.get(), -1, earlier.st_gid) == 0;
    fchmod(file_.get(), earlier.st_mode & (same_group ? 0777 : 0707));
  }

  const std::string name_;
  std::string path_;
  MadeFolders folders_;
  std::string pending_;
  Descriptor file_;  // Holds the lock, until the file is published.
  std::shared_ptr<DiskOutput> stream_;
};

// Locks a file rather than the folder itself, since NFS shares only such locks between machines.
class LocalLock final : public FolderLock {
 public:
  explicit LocalLock(std::string folder)
      : folder_(std::move(folder)),
        work_(JoinPath(folder_, kWorkFolder)),
        path_(JoinPath(work_, kLockPrefix)) {}
  ~LocalLock() override {
    if (!held_) return;
    unlink(path_.c_str());
    held_ = Descriptor();
    rmdir(work_.c_str());
  }

  arrow::Status Acquire() {
    ARROW_RETURN_NOT_OK(folders_.Make(work_));
    Descriptor file = OpenPath(path_, O_RDWR | O_CREAT);
    if (!file || flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
      const bool busy = errno == EWOULDBLOCK || errno == ENOENT;
      return busy ? FolderIsBusy(folder_) : SystemError("cannot lock " + folder_);
    }
    if (!IsStillAt(file, path_)) return FolderIsBusy(folder_);
    held_ = std::move(file);
    return arrow::Status::OK();
  }

  arrow::Status Check() override {
    if (IsStillAt(held_, path_)) return arrow::Status::OK();
    return arrow::Status::IOError(work_, " was removed while this run was writing to it");
  }

 private:
  const std::string folder_;
  const std::string work_;
  const std::string path_;
  MadeFolders folders_;
  Descriptor held_;
};

class Local final : public Store {
 public:
  bool remote() const override { return false; }
  std::string Name(const std::string& path) const override { return path.empty() ? "." : path; }

  std::string Url(const std::string& path) const override {
    std::error_code error;
    return "file://" +
           WithoutLastSlash(fs::absolute(Name(path), error).lexically_normal().string());
  }

  std::string Resource(const std::string& path) const override {
    std::error_code error;
    const fs::path canonical = fs::weakly_canonical(fs::absolute(Name(path), error), error);
    return error ? path : canonical.string();
  }

  arrow::Result<Entry> Stat(const std::string& path) override {
    struct stat status{};
    if (stat(Name(path).c_str(), &status) == 0) return EntryOf(path, status);
    if (errno == ENOENT) return Entry{path};
    return SystemError("cannot open " + path);
  }

  arrow::Result<std::vector<Entry>> List(const std::string& folder, bool recursive) override {
    Walk walk(recursive);
    ARROW_RETURN_NOT_OK(walk.Enter(folder));
    return std::move(walk.entries);
  }

  InputFile Input(const Entry& file) override {
    return LocalInput(file.path, file.path, file.size);
  }

  arrow::Result<std::unique_ptr<Replacement>> Replace(const std::string& path,
                                                      bool /*read_back*/) override {
    auto replacement = std::make_unique<LocalReplacement>(path);
    ARROW_RETURN_NOT_OK(replacement->Begin());
    return replacement;
  }

  arrow::Result<std::shared_ptr<arrow::io::OutputStream>> Create(const std::string& path) override {
    Descriptor file = OpenPath(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
    if (!file) return SystemError("cannot create " + path);
    return std::make_shared<DiskOutput>(std::move(file), path);
  }

  arrow::Status MakeFolders(const std::string& path) override {
    std::vector<std::string> made;
    ARROW_RETURN_NOT_OK(MakeMissingFolders(path, made));
    if (!made.empty() || faccessat(AT_FDCWD, (path + "/").c_str(), W_OK, AT_EACCESS) == 0) {
      return arrow::Status::OK();
    }
    return SystemError("cannot write to the folder " + path);
  }

  arrow::Status Move(const Entry& from, const std::string& to) override {
    if (rename(from.path.c_str(), to.c_str()) == 0) return arrow::Status::OK();
    return SystemError("cannot move " + from.path + " to " + to);
  }

  arrow::Status Remove(const std::string& path) override {
    if (unlink(path.c_str()) == 0 || errno == ENOENT) return arrow::Status::OK();
    return SystemError("cannot remove " + path);
  }

  bool RemoveEmptyFolder(const std::string& path) override { return rmdir(path.c_str()) == 0; }

  arrow::Status Sync(const std::string& path) override { return SyncPath(path); }

  arrow::Result<std::unique_ptr<FolderLock>> Lock(const std::string& folder) override {
    auto lock = std::make_unique<LocalLock>(folder);
    ARROW_RETURN_NOT_OK(lock->Acquire());
    return lock;
  }
};

}  // namespace

std::shared_ptr<Store> LocalStore() { return std::make_shared<Local>(); }

}  // namespace bowshot::files
