#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "connector/sqlite/value.h"
#include "core/text/text_buffer.h"

namespace bowshot::sqlite {

// One column of some rows, as SQLite stores it: each value has a kind of its own.
class Cells {
 public:
  // Empties it, and makes room for `capacity` values.
  void Reset(int64_t capacity);
  void AppendNull() { Append(Kind::kNull, 0); }
  void AppendInteger(int64_t number) { Append(Kind::kInteger, number); }
  void AppendReal(double number) { Append(Kind::kReal, std::bit_cast<int64_t>(number)); }
  // All the bytes of one column must stay under 2 GiB.
  void AppendBytes(Kind kind, std::string_view bytes) {
    Append(kind, static_cast<int64_t>(bytes_.size() << 32 | bytes.size()));
    bytes_.Append(bytes);
  }

  int64_t size() const { return size_; }
  bool Has(Kind kind) const { return (seen_ & Bit(kind)) != 0; }
  // Whether every value that is not NULL is of one of these kinds.
  bool HasOnly(Kind a, Kind b = Kind::kNull) const {
    return (seen_ & ~(Bit(a) | Bit(b) | Bit(Kind::kNull))) == 0;
  }

  Kind kind(int64_t row) const { return kinds_[row]; }
  int64_t integer(int64_t row) const { return words_[row]; }
  double real(int64_t row) const { return std::bit_cast<double>(words_[row]); }
  std::string_view bytes(int64_t row) const {
    return {bytes_.data() + (words_[row] >> 32), static_cast<uint32_t>(words_[row])};
  }
  // Those of all texts and blobs, end to end.
  std::string_view bytes() const { return bytes_.view(); }

 private:
  static unsigned Bit(Kind kind) { return 1U << static_cast<unsigned>(kind); }
  void Append(Kind kind, int64_t word) {
    seen_ |= Bit(kind);
    const int64_t row = size_++;
    words_[row] = word;
    kinds_[row] = kind;
  }

  std::vector<Kind> kinds_;
  std::vector<int64_t> words_;  // A number, or the offset and size of bytes; 0 for NULL.
  TextBuffer bytes_;
  int64_t size_ = 0;
  unsigned seen_ = 0;
};

// A way to read a column.
struct Form {
  enum class Rule {
    kStrict,  // Only values that are of the type already.
    kPrint,   // For text and binary: numbers too, as their digits.
    kNative,  // Binary that keeps each value's kind. See Kind.
  };

  std::shared_ptr<arrow::DataType> type;
  Rule rule = Rule::kStrict;
};

// Returns the forms to try for a field that DeclaredField() made, the best first. The last takes
// any value.
std::vector<Form> FormsOf(const arrow::Field& field);

// Returns null unless every value is exactly one of the form's type.
arrow::Result<std::shared_ptr<arrow::Array>> Decode(const Cells& cells, const Form& form);

}  // namespace bowshot::sqlite
