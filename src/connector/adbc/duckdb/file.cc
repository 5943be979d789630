#include "connector/adbc/duckdb/file.h"

#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "connector/adbc/duckdb/vendor.h"
#include "core/context.h"
#include "core/error.h"
#include "core/location.h"

namespace bowshot::adbc::duckdb {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kInMemory = ":memory:";

constexpr const char* kAnyObject =
    "SELECT 1 FROM information_schema.tables UNION ALL SELECT 1 FROM duckdb_sequences() "
    "UNION ALL SELECT 1 FROM duckdb_schemas() WHERE NOT internal "
    "UNION ALL SELECT 1 FROM duckdb_types() WHERE NOT internal "
    "UNION ALL SELECT 1 FROM duckdb_functions() WHERE NOT internal";

// DuckDB locks a file against other processes only, so a second handle would corrupt it. The
// mutex is also held while a handle closes.
struct OpenFiles {
  struct Entry {
    std::shared_ptr<Handle> handle;
    bool writable = false;
    bool created = false;
    int users = 0;
  };

  std::mutex mutex;
  std::map<fs::path, Entry> entries;
};

OpenFiles& TheOpenFiles() {
  static OpenFiles files;
  return files;
}

arrow::Result<std::shared_ptr<Handle>> OpenHandle(const Location& location, const std::string& path,
                                                  bool read_only, const Context& context) {
  Settings settings{.driver = BesideDriverManager("libduckdb.so"),
                    .entrypoint = "duckdb_adbc_init",
                    .file = path};
  settings.database = {{"threads", std::to_string(context.threads())},
                       {"autoload_known_extensions", "true"}};
  for (const auto& [key, value] : location.parameters) {
    if (key != "use_adbc") settings.database[key] = value;
  }
  settings.database["path"] = path;
  settings.database["autoinstall_known_extensions"] = "false";
  if (read_only) settings.database["access_mode"] = "READ_ONLY";
  return Handle::Open(std::move(settings));
}

bool IsEmpty(const std::shared_ptr<Handle>& handle) {
  Context context;
  const auto connection = Connection::Open(handle, context);
  const auto finds_none = [&](const char* query) {
    return connection.ok() && (*connection)->QueryText(query).ValueOr(Rows(1)).empty();
  };
  // The first is much the quicker, and nearly always settles it.
  return finds_none("SELECT 1 FROM duckdb_tables()") && finds_none(kAnyObject);
}

void Release(const fs::path& path) {
  OpenFiles& files = TheOpenFiles();
  const std::lock_guard lock(files.mutex);
  OpenFiles::Entry& entry = files.entries.at(path);
  if (--entry.users > 0) return;
  std::error_code ignored;
  // While the file is still locked, so that it cannot be another run's by now.
  if (entry.created && IsEmpty(entry.handle)) fs::remove(path, ignored);
  files.entries.erase(path);
}

arrow::Result<std::shared_ptr<Handle>> Share(const Location& location, const fs::path& path,
                                             bool writable, bool exists, const Context& context) {
  OpenFiles& files = TheOpenFiles();
  const std::lock_guard lock(files.mutex);
  if (!files.entries.contains(path)) {
    ARROW_ASSIGN_OR_RAISE(auto handle, OpenHandle(location, path, !writable, context));
    files.entries[path] = {.handle = std::move(handle), .writable = writable, .created = !exists};
  }
  OpenFiles::Entry& entry = files.entries[path];
  if (writable && !entry.writable)
    return arrow::Status::IOError("another copy is reading the file");
  ++entry.users;
  return std::shared_ptr<Handle>(entry.handle.get(), [path](Handle*) { Release(path); });
}

}  // namespace

bool IsInMemory(const Location& location) {
  return location.path.empty() || location.path == kInMemory;
}

arrow::Result<Site> OpenFile(const Location& location, Site::Use use, Context& context) {
  const bool in_memory = IsInMemory(location);
  if (in_memory && use != Site::Use::kRead)
    return UsageError("a DuckDB target needs the path of a file");
  // An absolute path cannot be taken for the name of an extension, as "md:x" would.
  std::error_code error;
  const fs::path path = fs::weakly_canonical(fs::absolute(location.path, error), error);
  const bool exists = !in_memory && fs::exists(path, error);
  if (!exists && !in_memory && use == Site::Use::kRead) {
    return arrow::Status::IOError("there is no file ", location.path);
  }
  Site site{.vendor = MakeVendor()};
  if (exists || use == Site::Use::kLoad) {
    if (!exists) fs::create_directories(path.parent_path(), error);
    ARROW_ASSIGN_OR_RAISE(site.handle,
                          Share(location, path, use == Site::Use::kLoad, exists, context));
  } else {
    ARROW_ASSIGN_OR_RAISE(site.handle,
                          OpenHandle(location, std::string(kInMemory), false, context));
  }
  return site;
}

}  // namespace bowshot::adbc::duckdb
