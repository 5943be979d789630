#include "format/parquet/read/flat_decoder.h"

#include <algorithm>

#include <arrow/array/data.h>
#include <arrow/util/bit_util.h>
#include <parquet/metadata.h>

#include "format/parquet/codec/bit_pack.h"
#include "format/parquet/read/page_parts.h"

namespace bowshot::parquet_format {
namespace {

using parquet::Encoding;

bool IsKeys(Encoding::type encoding) {
  return encoding == Encoding::RLE_DICTIONARY || encoding == Encoding::PLAIN_DICTIONARY;
}

bool HasOnlyCommonEncodings(const parquet::ColumnChunkMetaData& chunk,
                            const parquet::ColumnDescriptor& column) {
  const auto& encodings = chunk.encodings();
  // parquet-java lists BIT_PACKED for the levels that a column does not have.
  const bool hybrid_levels =
      column.max_definition_level() == 0 || std::ranges::count(encodings, Encoding::RLE) > 0;
  return !encodings.empty() && std::ranges::all_of(encodings, [&](Encoding::type encoding) {
    return encoding == Encoding::PLAIN || IsKeys(encoding) || encoding == Encoding::RLE ||
           encoding == Encoding::DELTA_BINARY_PACKED ||
           encoding == Encoding::DELTA_LENGTH_BYTE_ARRAY ||
           (encoding == Encoding::BIT_PACKED && hybrid_levels);
  });
}

BOWSHOT_VECTORISED uint32_t Highest(const uint32_t* keys, int64_t count) {
  uint32_t highest = 0;
  for (int64_t i = 0; i < count; ++i) highest = keys[i] > highest ? keys[i] : highest;
  return highest;
}

}  // namespace

std::unique_ptr<FlatDecoder> FlatDecoder::Make(const parquet::ColumnChunkMetaData& chunk,
                                               const parquet::ColumnDescriptor& column,
                                               const TypePtr& type, int64_t batch_bytes) {
  if (!HasOnlyCommonEncodings(chunk, column)) return nullptr;
  return column.physical_type() == parquet::Type::BYTE_ARRAY
             ? MakeStringDecoder(column, type, batch_bytes)
             : MakeFixedDecoder(column, type);
}

DataPtr FlatDecoder::Next(int64_t rows) {
  const bool nullable = column_.max_definition_level() > 0;
  Bytes validity;
  if (nullable) {
    const int64_t bytes = arrow::bit_util::BytesForBits(rows);
    std::memset(validity.Extend(bytes), 0, bytes);
  }
  BeginArray(rows);
  int64_t done = 0;
  int64_t nulls = 0;
  while (done < rows) {
    while (page_rows_left_ == 0) NextPage();
    const int64_t count = std::min({rows - done, page_rows_left_, kPieceRows, Room()});
    if (count == 0) break;
    const int64_t values = nullable ? definition_.DecodeBits(count, validity.data(), done) : count;
    Append({done, count, values, validity.data()});
    done += count;
    nulls += count - values;
    page_rows_left_ -= count;
  }
  DataPtr array =
      arrow::ArrayData::Make(type_, done, {nulls > 0 ? validity.Take() : nullptr}, nulls);
  FinishArray(*array);
  return array;
}

void FlatDecoder::NextPage() {
  page_ = pages_->NextPage();
  if (!page_) ThrowDamaged("a column has fewer rows than its row group");
  if (page_->type() != parquet::PageType::DICTIONARY_PAGE) {
    return SetDataPage(static_cast<const parquet::DataPage&>(*page_));
  }
  const auto& dictionary = static_cast<const parquet::DictionaryPage&>(*page_);
  if (dictionary_size_ >= 0) ThrowDamaged("a column chunk has two dictionaries");
  if (dictionary.encoding() != Encoding::PLAIN && !IsKeys(dictionary.encoding())) {
    ThrowUnlistedEncoding();
  }
  dictionary_size_ = dictionary.num_values();
  SetDictionary(BytesOf(dictionary), dictionary_size_);
}

void FlatDecoder::SetDataPage(const parquet::DataPage& page) {
  page_rows_left_ = page.num_values();
  if (page_rows_left_ == 0) return;
  const PageParts parts = PageParts::Of(page, column_);
  if (column_.max_definition_level() > 0 && parts.definition_encoding != Encoding::RLE) {
    ThrowUnlistedEncoding();
  }
  definition_ = HybridDecoder(parts.definition, 1);
  has_keys_ = IsKeys(page.encoding());
  if (parts.values.empty()) {
    // A page of nulls may leave out even the header of its encoding.
    has_keys_ = false;
    SetValues(Encoding::PLAIN, {}, page_rows_left_);
  } else if (has_keys_) {
    keys_ = HybridDecoder(parts.values.subspan(1), parts.values[0]);
  } else {
    SetValues(page.encoding(), parts.values, page_rows_left_);
  }
}

void FlatDecoder::DecodeKeys(int64_t count, uint32_t* keys) {
  keys_.Decode(count, keys);
  if (count > 0 && Highest(keys, count) >= dictionary_size_) {
    ThrowDamaged("a key lies outside its dictionary");
  }
}

void FlatDecoder::ThrowUnlistedEncoding() {
  ThrowDamaged("a page has an encoding that its column cannot have");
}

}  // namespace bowshot::parquet_format
