#include "connector/file/remote/lease.h"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <fstream>
#include <mutex>
#include <thread>

#include <sys/stat.h>
#include <unistd.h>

#include "connector/file/store/posix.h"
#include "core/strings.h"

namespace bowshot::files {
namespace {

constexpr std::chrono::seconds kRenewal(20);
constexpr std::chrono::microseconds kStaleAfter = std::chrono::minutes(2);

// A lease's name is this, its process's id, "." and random digits. Processes whose names begin
// alike can see each other: they share one boot of one kernel, and one space of ids.
std::string NeighbourPrefix() {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  struct stat ids{};
  if (boot.empty() || stat("/proc/self/ns/pid", &ids) != 0) boot = RandomHex(16);
  return std::string(kLockPrefix) + "1." + boot + '.' + std::to_string(ids.st_ino) + '.';
}

class Lease final : public FolderLock {
 public:
  Lease(ObjectStore& store, std::string folder)
      : store_(store),
        folder_(std::move(folder)),
        work_(JoinPath(folder_, kWorkFolder)),
        neighbours_(NeighbourPrefix()),
        path_(JoinPath(work_, neighbours_ + std::to_string(getpid()) + '.' + RandomHex(8))) {}

  ~Lease() override {
    renewer_ = std::jthread();
    if (written_) std::ignore = store_.Remove(path_);
  }

  arrow::Status Acquire() {
    ARROW_RETURN_NOT_OK(WriteWhole(store_, path_, ""));
    written_ = true;
    ARROW_ASSIGN_OR_RAISE(const std::vector<Entry> entries, store_.List(work_, false));
    const auto own = std::ranges::find(entries, path_, &Entry::path);
    if (own == entries.end()) return Lost();
    for (const Entry& other : entries) {
      if (&other == &*own || !BaseName(other.path).starts_with(kLockPrefix)) continue;
      // Both times are the server's.
      const bool stale = own->modified - other.modified > kStaleAfter.count();
      if (!stale && !IsOfDeadNeighbour(BaseName(other.path)))
        return FolderIsBusy(store_.Name(folder_));
      ARROW_RETURN_NOT_OK(store_.Remove(other.path));
    }
    for (const Entry& left : entries) {
      if (left.size == 0 && left.path.ends_with(".tmp")) store_.AbortUploads(left.path, INT64_MAX);
    }
    renewer_ = std::jthread([this](const std::stop_token& stop) { KeepRenewing(stop); });
    return arrow::Status::OK();
  }

  arrow::Status Check() override {
    ARROW_ASSIGN_OR_RAISE(const Entry own, store_.Stat(path_));
    return own.kind == Entry::Kind::kFile ? arrow::Status::OK() : Lost();
  }

 private:
  arrow::Status Lost() const {
    return arrow::Status::IOError("another run has taken over ", store_.Name(folder_));
  }

  bool IsOfDeadNeighbour(std::string_view name) const {
    if (!name.starts_with(neighbours_)) return false;
    name.remove_prefix(neighbours_.size());
    const int64_t process = ParseInteger(name.substr(0, name.find('.'))).value_or(0);
    return process > 0 && kill(static_cast<pid_t>(process), 0) != 0 && errno == ESRCH;
  }

  void KeepRenewing(const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any never;
    std::unique_lock lock(mutex);
    while (!never.wait_for(lock, stop, kRenewal, [&] { return stop.stop_requested(); })) {
      if (Check().ok()) std::ignore = WriteWhole(store_, path_, "");
    }
  }

  ObjectStore& store_;
  const std::string folder_;
  const std::string work_;
  const std::string neighbours_;
  const std::string path_;
  bool written_ = false;
  std::jthread renewer_;
};

}  // namespace

arrow::Result<std::unique_ptr<FolderLock>> TakeLease(ObjectStore& store,
                                                     const std::string& folder) {
  auto lease = std::make_unique<Lease>(store, folder);
  ARROW_RETURN_NOT_OK(lease->Acquire());
  return lease;
}

}  // namespace bowshot::files
