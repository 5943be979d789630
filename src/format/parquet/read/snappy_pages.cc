#include "format/parquet/read/snappy_pages.h"

#include <limits>
#include <utility>

#include "format/parquet/codec/bit_pack.h"
#include "format/parquet/codec/snappy.h"
#include "format/parquet/read/page_parts.h"

namespace bowshot::parquet_format {
namespace {

class SnappyPages : public parquet::PageReader {
 public:
  SnappyPages(std::unique_ptr<PageReader> pages, bool always_compressed)
      : pages_(std::move(pages)), always_compressed_(always_compressed) {}

  std::shared_ptr<parquet::Page> NextPage() override {
    auto page = pages_->NextPage();
    if (!page) return nullptr;
    if (page->type() == parquet::PageType::DICTIONARY_PAGE) {
      const auto& dictionary = static_cast<const parquet::DictionaryPage&>(*page);
      return std::make_shared<parquet::DictionaryPage>(
          Decompress(*page, 0), dictionary.num_values(), dictionary.encoding());
    }
    if (page->type() == parquet::PageType::DATA_PAGE) {
      const auto& v1 = static_cast<const parquet::DataPageV1&>(*page);
      return std::make_shared<parquet::DataPageV1>(
          Decompress(v1, 0), v1.num_values(), v1.encoding(), v1.definition_level_encoding(),
          v1.repetition_level_encoding(), v1.uncompressed_size());
    }
    const auto& v2 = static_cast<const parquet::DataPageV2&>(*page);
    if (!v2.is_compressed() && !always_compressed_) return page;
    const int32_t definition = v2.definition_levels_byte_length();
    const int32_t repetition = v2.repetition_levels_byte_length();
    return std::make_shared<parquet::DataPageV2>(
        Decompress(v2, int64_t{definition} + repetition), v2.num_values(), v2.num_nulls(),
        v2.num_rows(), v2.encoding(), definition, repetition, v2.uncompressed_size());
  }

  void set_max_page_header_size(uint32_t size) override { pages_->set_max_page_header_size(size); }

 private:
  // The first `level_bytes` are not compressed. The result lasts until the next page.
  std::shared_ptr<arrow::Buffer> Decompress(const parquet::Page& page, int64_t level_bytes) {
    ByteSpan in = BytesOf(page);
    const ByteSpan levels = TakeBytes(in, level_bytes);
    std::ranges::copy(levels, contents_.Reset(level_bytes));
    if (!in.empty()) DecompressSnappy(in, contents_);
    if (contents_.size() > std::numeric_limits<int32_t>::max()) ThrowDamaged("a page is too large");
    return std::make_shared<arrow::Buffer>(contents_.data(), contents_.size());
  }

  const std::unique_ptr<PageReader> pages_;
  const bool always_compressed_;
  Bytes contents_;
};

}  // namespace

std::unique_ptr<parquet::PageReader> DecompressSnappyPages(
    std::unique_ptr<parquet::PageReader> pages, bool always_compressed) {
  return std::make_unique<SnappyPages>(std::move(pages), always_compressed);
}

}  // namespace bowshot::parquet_format
