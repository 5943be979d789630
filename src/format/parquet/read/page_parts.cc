#include "format/parquet/read/page_parts.h"

#include "format/parquet/codec/bit_pack.h"

namespace bowshot::parquet_format {
namespace {

ByteSpan TakeLevels(ByteSpan& in, parquet::Encoding::type encoding, uint16_t max_level,
                    int64_t count) {
  if (max_level == 0) return {};
  if (encoding == parquet::Encoding::BIT_PACKED) {
    return TakeBytes(in, (count * std::bit_width(max_level) + 7) / 8);
  }
  return TakeBytes(in, Load<uint32_t>(TakeBytes(in, sizeof(uint32_t)).data()));
}

}  // namespace

PageParts PageParts::Of(const parquet::DataPage& page, const parquet::ColumnDescriptor& column) {
  PageParts parts{.values = BytesOf(page)};
  if (page.type() == parquet::PageType::DATA_PAGE_V2) {
    const auto& v2 = static_cast<const parquet::DataPageV2&>(page);
    TakeBytes(parts.values, v2.repetition_levels_byte_length());
    parts.definition = TakeBytes(parts.values, v2.definition_levels_byte_length());
    return parts;
  }
  const auto& v1 = static_cast<const parquet::DataPageV1&>(page);
  TakeLevels(parts.values, v1.repetition_level_encoding(), column.max_repetition_level(),
             page.num_values());
  parts.definition_encoding = v1.definition_level_encoding();
  parts.definition = TakeLevels(parts.values, parts.definition_encoding,
                                column.max_definition_level(), page.num_values());
  return parts;
}

}  // namespace bowshot::parquet_format
