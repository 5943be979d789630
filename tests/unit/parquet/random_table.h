#pragma once

#include <cstdint>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include <arrow/api.h>

namespace bowshot {

// Makes types and arrays from a seed. Arrays are slices at every depth, hold garbage under their
// nulls, and have buffers without padding, so that a sanitizer sees any read past an end.
class RandomTables {
 public:
  explicit RandomTables(uint64_t seed) : random_(seed) {}

  int64_t Below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }
  bool OneIn(int64_t chances) { return Below(chances) == 0; }

  template <typename T>
  T OneOf(const std::vector<T>& choices) {
    return choices[Below(std::ssize(choices))];
  }

  std::shared_ptr<arrow::Field> Field(const std::string& name, int depth);
  std::shared_ptr<arrow::Array> Array(const arrow::Field& field, int64_t length);

 private:
  std::shared_ptr<arrow::DataType> LeafType();
  std::shared_ptr<arrow::DataType> Type(int depth);

  // Numbers in runs, from a few or from many, rising or not.
  std::vector<uint64_t> Numbers(int64_t count);
  std::shared_ptr<arrow::Buffer> Bits(int64_t count);
  void Fill(const arrow::DataType& type, arrow::ArrayData& array);
  void FillFixed(const arrow::DataType& type, arrow::ArrayData& array);
  void FillStrings(const arrow::DataType& type, arrow::ArrayData& array);
  void FillLists(const arrow::DataType& type, arrow::ArrayData& array);

  std::mt19937_64 random_;
};

// Returns each row as text that depends on its values alone, and not on their layout.
std::vector<std::string> ShowRows(const arrow::RecordBatchVector& batches);

}  // namespace bowshot
