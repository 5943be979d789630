#pragma once

#include <cstdint>
#include <memory>

#include <arrow/util/bit_util.h>
#include <parquet/column_reader.h>

#include "format/parquet/codec/hybrid.h"
#include "format/parquet/types.h"

namespace parquet {
class ColumnChunkMetaData;
class DataPage;
}  // namespace parquet

namespace bowshot::parquet_format {

// Turns the pages of a column without nesting straight into Arrow buffers. libparquet's own
// reader goes through arrays of levels and builders, and takes about three times as long.
class FlatDecoder {
 public:
  // Returns null for the rarer types and encodings, which are left to libparquet.
  static std::unique_ptr<FlatDecoder> Make(const parquet::ColumnChunkMetaData& chunk,
                                           const parquet::ColumnDescriptor& column,
                                           const TypePtr& type, int64_t batch_bytes);

  virtual ~FlatDecoder() = default;

  void Start(std::unique_ptr<parquet::PageReader> pages) { pages_ = std::move(pages); }

  // Returns the next `rows` rows, or at least one if those would far exceed the batch's bytes.
  // Where a dictionary is wanted and the page has no keys, the array has the values' type.
  DataPtr Next(int64_t rows);

 protected:
  static constexpr int64_t kPieceRows = 2048;

  // Some rows of one page. Their validity bits begin at `first_row`, if any of them is null.
  struct Piece {
    int64_t first_row;
    int64_t rows;
    int64_t values;
    const uint8_t* validity;
  };

  FlatDecoder(const parquet::ColumnDescriptor& column, TypePtr type)
      : column_(column), type_(std::move(type)) {}

  virtual void SetDictionary(ByteSpan plain, int64_t size) = 0;
  // For a page that holds its values itself. The bytes last until the next page.
  virtual void SetValues(parquet::Encoding::type encoding, ByteSpan bytes, int64_t entries) = 0;

  virtual void BeginArray(int64_t rows) = 0;
  // How many more rows of this page the array has room for. Not 0 while it is empty.
  virtual int64_t Room() const { return kPieceRows; }
  virtual void Append(const Piece& piece) = 0;
  // Adds the buffers that follow the validity bits.
  virtual void FinishArray(arrow::ArrayData& array) = 0;

  // Whether the page holds keys, and the next of them, all within the dictionary.
  bool has_keys() const { return has_keys_; }
  void DecodeKeys(int64_t count, uint32_t* keys);

  // Moves a piece's values back to their rows, last first, and zeroes the rows that are null.
  template <typename T>
  static void Spread(const Piece piece, T* out) {
    static constexpr T kZero{};
    for (int64_t row = piece.rows - 1, left = piece.values; left <= row; --row) {
      const int valid = arrow::bit_util::GetBit(piece.validity, piece.first_row + row) ? 1 : 0;
      left -= valid;
      const T* choices[] = {&kZero, out + left};  // Nulls are too irregular for a branch.
      out[row] = *choices[valid];
    }
  }

  [[noreturn]] static void ThrowUnlistedEncoding();

  const parquet::ColumnDescriptor& column_;
  const TypePtr type_;

 private:
  void NextPage();
  void SetDataPage(const parquet::DataPage& page);

  std::unique_ptr<parquet::PageReader> pages_;
  std::shared_ptr<parquet::Page> page_;
  int64_t page_rows_left_ = 0;
  HybridDecoder definition_;
  bool has_keys_ = false;
  HybridDecoder keys_;
  int64_t dictionary_size_ = -1;
};

// These return null for a type that they do not decode.
std::unique_ptr<FlatDecoder> MakeFixedDecoder(const parquet::ColumnDescriptor& column,
                                              const TypePtr& type);
std::unique_ptr<FlatDecoder> MakeStringDecoder(const parquet::ColumnDescriptor& column,
                                               const TypePtr& type, int64_t batch_bytes);

}  // namespace bowshot::parquet_format
