#pragma once

#include <memory>
#include <string>

#include <arrow/filesystem/type_fwd.h>

#include "connector/file/remote/range_cache.h"
#include "connector/file/store/store.h"

namespace bowshot {
struct Location;
}

namespace bowshot::files {

// Each starts its provider's SDK, if that has not happened yet.
arrow::Result<std::shared_ptr<Store>> OpenS3(const Location& location, Context& context);
arrow::Result<std::shared_ptr<Store>> OpenGcs(const Location& location, Context& context);
arrow::Result<std::shared_ptr<Store>> OpenAzure(const Location& location, Context& context);

// What the three have in common, over Arrow's filesystem. A path begins with its bucket. Folders
// are only the beginnings of names, and no marker object is ever made for one.
class ObjectStore : public Store, public std::enable_shared_from_this<ObjectStore> {
 public:
  // `server` tells this store from others of the same scheme.
  ObjectStore(std::shared_ptr<arrow::fs::FileSystem> files, std::string scheme, std::string server);

  bool remote() const final { return true; }
  std::string Name(const std::string& path) const final { return scheme_ + "://" + path; }
  std::string Url(const std::string& path) const final { return Name(path); }
  std::string Resource(const std::string& path) const final { return server_ + ' ' + Name(path); }

  arrow::Result<Entry> Stat(const std::string& path) final;
  arrow::Result<std::vector<Entry>> List(const std::string& folder, bool recursive) final;
  InputFile Input(const Entry& file) final;
  arrow::Result<std::unique_ptr<Replacement>> Replace(const std::string& path,
                                                      bool read_back) final;
  arrow::Result<std::shared_ptr<arrow::io::OutputStream>> Create(const std::string& path) override {
    return Upload(path);
  }
  arrow::Status MakeFolders(const std::string& /*path*/) final { return arrow::Status::OK(); }
  arrow::Status Move(const Entry& from, const std::string& to) final;
  bool RemoveEmptyFolder(const std::string& /*path*/) final { return false; }
  arrow::Status Sync(const std::string& /*path*/) final { return arrow::Status::OK(); }
  arrow::Result<std::unique_ptr<FolderLock>> Lock(const std::string& folder) final;

  // Returns a stream that replaces the object at Close(), and leaves it as it was if it is
  // destroyed before. Returns null if the store has no such upload.
  virtual arrow::Result<std::shared_ptr<arrow::io::OutputStream>> Upload(
      const std::string& path) = 0;
  // Ends the uploads to this path that runs have left open, and that began before `time`.
  virtual void AbortUploads(const std::string& /*path*/, int64_t /*time*/) {}

  // Returns "cannot <action> <name>: <cause>".
  arrow::Status Failure(std::string_view action, const std::string& path,
                        const arrow::Status& cause) const;

 protected:
  arrow::fs::FileSystem& files() const { return *files_; }

  // Returns how many bytes there were.
  virtual arrow::Result<int64_t> ReadRange(const Entry& file, int64_t start, int64_t size,
                                           uint8_t* out);
  // Replaces `to` in one step. This one has the server make the copy.
  virtual arrow::Status Copy(const Entry& from, const std::string& to);
  // The same through this machine, for a store that has Upload().
  arrow::Status CopyByUpload(const Entry& from, const std::string& to);

 private:
  const std::shared_ptr<arrow::fs::FileSystem> files_;
  const std::string scheme_;
  const std::string server_;
  const std::shared_ptr<RangeCache> cache_;
};

// Splits "bucket/key".
std::pair<std::string, std::string> BucketAndKey(const std::string& path);

}  // namespace bowshot::files
