#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <arrow/io/type_fwd.h>
#include <arrow/result.h>

#include "format/format.h"

namespace bowshot {
class Context;
}

namespace bowshot::files {

struct Entry {
  enum class Kind { kMissing, kFile, kFolder, kPipe };  // A device counts as a pipe.

  std::string path;
  Kind kind = Kind::kMissing;
  int64_t size = 0;
  int64_t modified = 0;  // In microseconds since 1970, by the store's clock.
};

// A file on its way to a path. Destruction without Publish() leaves the path as it was.
class Replacement {
 public:
  virtual ~Replacement() = default;

  virtual std::shared_ptr<arrow::io::OutputStream> stream() = 0;
  // Ends the writing and returns what was written, to be read before it is published. Only
  // if that was announced.
  virtual arrow::Result<InputFile> Staged() = 0;
  // Ends the writing and makes the file appear, whole and durable.
  virtual arrow::Status Publish() = 0;
};

// One run's exclusive right to change a folder, until destruction or the death of the process.
class FolderLock {
 public:
  virtual ~FolderLock() = default;

  // Fails if the right has been lost.
  virtual arrow::Status Check() = 0;
};

// Inside a target folder: holds what a run has not yet published.
inline constexpr std::string_view kWorkFolder = ".bowshot";
// Names in the kWorkFolder that begin so belong to Store::Lock().
inline constexpr std::string_view kLockPrefix = "lock";

// Where files live: the local disk or one object store. Paths have no "/" at the end. Thread-safe.
class Store {
 public:
  virtual ~Store() = default;

  // Each call is a request over the network.
  virtual bool remote() const = 0;
  // Returns a path as a user would write it.
  virtual std::string Name(const std::string& path) const = 0;
  virtual std::string Url(const std::string& path) const = 0;
  // Returns the same text for all spellings of a path.
  virtual std::string Resource(const std::string& path) const = 0;

  virtual arrow::Result<Entry> Stat(const std::string& path) = 0;
  // Returns what a folder holds, in any order: nothing if it is missing. A recursive listing has
  // no folders, and may leave out what is in those that IsHidden().
  virtual arrow::Result<std::vector<Entry>> List(const std::string& folder, bool recursive) = 0;
  virtual InputFile Input(const Entry& file) = 0;

  // `read_back` announces a call of Staged().
  virtual arrow::Result<std::unique_ptr<Replacement>> Replace(const std::string& path,
                                                              bool read_back) = 0;

  // Creates a file in a folder that exists. It is complete after Close(), and durable after
  // Sync(). Without Close(), some of it may remain.
  virtual arrow::Result<std::shared_ptr<arrow::io::OutputStream>> Create(
      const std::string& path) = 0;
  // Fails if the folder exists and may not be changed.
  virtual arrow::Status MakeFolders(const std::string& path) = 0;
  // `to` is replaced in one step. After a failure `from` may remain beside it.
  virtual arrow::Status Move(const Entry& from, const std::string& to) = 0;
  // Succeeds if there is no such file.
  virtual arrow::Status Remove(const std::string& path) = 0;
  // Returns whether there was an empty folder to remove.
  virtual bool RemoveEmptyFolder(const std::string& path) = 0;
  // Makes the contents of a file or folder durable. Succeeds if it is missing.
  virtual arrow::Status Sync(const std::string& path) = 0;

  // Fails at once if another run holds the folder. Creates the folder and its kWorkFolder as
  // needed, and on release removes again what is empty of them.
  virtual arrow::Result<std::unique_ptr<FolderLock>> Lock(const std::string& folder) = 0;
};

// A path in its store.
struct Place {
  std::shared_ptr<Store> store;
  std::string path;

  std::string name() const { return store->Name(path); }
  // Returns the path of something inside this folder, and the reverse.
  std::string operator/(std::string_view relative) const;
  std::string_view Relative(const Entry& inside) const;
};

// Whether readers of a folder pass over a file or folder of this name, as "_SUCCESS" or ".git".
bool IsHidden(std::string_view name);

// Whether any name in a relative path IsHidden().
bool HasHiddenName(std::string_view path);

// Runs `task(0)` to `task(count - 1)` in parallel, and if they mostly `wait` on more threads than
// the job has. Goes on when the run is stopped, and stops the run if one fails.
arrow::Status ForEachFile(bool wait, Context& context, size_t count,
                          const std::function<arrow::Status(size_t)>& task);

arrow::Status FolderIsBusy(std::string_view name);

// For the small files that describe a folder.
arrow::Result<std::string> ReadWhole(Store& store, const Entry& file);
arrow::Status WriteWhole(Store& store, const std::string& path, std::string_view bytes);

}  // namespace bowshot::files
