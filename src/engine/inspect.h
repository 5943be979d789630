#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "bowshot/copy.h"
#include "core/catalog.h"
#include "core/context.h"
#include "core/location.h"

// Looking at a place without copying it.
namespace bowshot {

// A catalog with the context that it works in. Its own errors are not masked: see Use().
class OpenCatalog {
 public:
  static arrow::Result<std::unique_ptr<OpenCatalog>> Of(const std::string& location,
                                                        const Monitor& monitor,
                                                        const Commons& commons = {});

  // Calls `work`, and lets no exception and no secret out of it.
  arrow::Status Use(const std::function<arrow::Status(Catalog&)>& work);

  // As Use(), for a place that must be a database.
  arrow::Status UseSql(const std::function<arrow::Status(SqlCatalog&)>& work);

  OpenCatalog(const Monitor& monitor, const Commons& commons) : context_({}, monitor, commons) {}

 private:
  Context context_;
  std::unique_ptr<Catalog> catalog_;
};

arrow::Result<std::vector<CatalogEntry>> ListPlace(const std::string& location,
                                                   const Monitor& monitor,
                                                   const Commons& commons = {});

// Whether a database has this table, in any letter case. An empty `schema` is the default one.
arrow::Result<bool> HasTable(const std::string& location, std::string schema,
                             const std::string& table, const Monitor& monitor);

// Returns the SOURCE or TARGET that is `path` in a folder, with the folder's URL parameters.
std::string Beneath(const Location& folder, const std::string& path);

// Returns the source's columns, uncast. Looks past a sample for those that the job names.
arrow::Result<std::shared_ptr<arrow::Schema>> ReadSchema(const Job& job, const Monitor& monitor);

struct TextTable {
  std::shared_ptr<arrow::Schema> schema;
  std::vector<std::vector<std::optional<std::string>>> rows;  // Nothing for NULL.
};

// Reads the job's source into memory, and refuses more than `max_rows`.
arrow::Result<TextTable> ReadAsText(const Job& job, int64_t max_rows, const Monitor& monitor,
                                    const Commons& commons = {});

}  // namespace bowshot
