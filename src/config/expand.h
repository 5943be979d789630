#pragma once

#include <functional>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "config/stream.h"
#include "core/catalog.h"

namespace bowshot::config {

// What the expansion asks of the source.
struct SourceListing {
  std::function<arrow::Result<std::vector<CatalogEntry>>(const std::string& location)> list;
  std::function<arrow::Result<std::string>()> default_schema;
};

// Returns the streams to run, in the file's order: wildcards matched, and those left out that are
// disabled or not selected.
arrow::Result<std::vector<Stream>> ExpandStreams(const Replication& replication,
                                                 const Variables& shared,
                                                 const SourceListing& source,
                                                 std::vector<std::string>& notices);

}  // namespace bowshot::config
