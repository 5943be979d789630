#include "connector/sqlite/file.h"

#include <filesystem>
#include <system_error>

#include "core/error.h"
#include "core/strings.h"

namespace bowshot::sqlite {

arrow::Result<std::string> PathOf(const Location& location) {
  if (location.path.empty()) return UsageError("a SQLite URL needs a path: sqlite:///data/shop.db");
  std::error_code error;
  auto path = std::filesystem::absolute(location.path, error);
  if (!error) path = std::filesystem::weakly_canonical(path, error);
  if (error) return arrow::Status::IOError(location.path, ": ", error.message());
  return path.string();
}

std::string ResourceOf(const std::string& path, const std::string& table) {
  return path + "/" + Quote(Lower(table));
}

}  // namespace bowshot::sqlite
