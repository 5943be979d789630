#pragma once

#include <span>
#include <string>
#include <vector>

#include "connector/file/formats.h"
#include "connector/file/publication.h"
#include "connector/file/write/parts.h"

namespace bowshot::files {

enum class PartNames {
  kDated,  // part-20240131T235959123-9f3a-00000.csv, which no other load would choose.
  kSling,  // part.01.0001.csv or data_001.parquet, numbered on from the parts that are kept.
};

bool IsPartName(std::string_view name);

// Says where in the folder each staged part is to go. Within a partition, the order of the names
// is that of the rows.
std::vector<Change::Addition> NameParts(std::vector<Part> parts, FileKind kind, PartNames style,
                                        std::span<const PublishedFile> kept);

}  // namespace bowshot::files
