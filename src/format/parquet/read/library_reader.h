#pragma once

#include <functional>
#include <memory>

#include "format/parquet/types.h"

namespace parquet {
class FileMetaData;
class PageReader;
namespace arrow {
class FileReader;
}
}  // namespace parquet

namespace bowshot::parquet_format {

using OpenLeaf = std::function<std::unique_ptr<parquet::PageReader>(int leaf)>;

// Returns libparquet's Arrow reader over one row group, whose pages come from `open`. It is not
// shown the stored Arrow schema, with which it fails on null fixed-size lists and on dictionaries
// in some encodings; so its arrays need Restore().
std::unique_ptr<parquet::arrow::FileReader> OpenLibraryReader(const parquet::FileMetaData& file,
                                                              int group, OpenLeaf open);

// Gives an array that was read the type that its column has in the source's schema.
DataPtr Restore(const DataPtr& array, const TypePtr& type);

}  // namespace bowshot::parquet_format
