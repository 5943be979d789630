#pragma once

#include <memory>

#include <parquet/column_reader.h>

namespace bowshot::parquet_format {

// Decompresses the pages of a reader that was told that they have no codec. With
// `always_compressed`, a version 2 page that says it is not compressed is not believed.
std::unique_ptr<parquet::PageReader> DecompressSnappyPages(
    std::unique_ptr<parquet::PageReader> pages, bool always_compressed);

}  // namespace bowshot::parquet_format
