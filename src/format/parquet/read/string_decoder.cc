#include <limits>
#include <optional>

#include <arrow/array/data.h>
#include <arrow/type_traits.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/utf8.h>
#include <parquet/schema.h>

#include "format/parquet/codec/bit_pack.h"
#include "format/parquet/codec/delta.h"
#include "format/parquet/read/flat_decoder.h"

namespace bowshot::parquet_format {
namespace {

// Strings up to this length are copied with what follows them, which spares a call.
constexpr int64_t kShort = 48;
static_assert(kShort <= kPadding);

BOWSHOT_VECTORISED bool IsAscii(ByteSpan bytes) {
  uint8_t bits = 0;
  for (const uint8_t byte : bytes) bits |= byte;
  return bits < 0x80;
}

// Strings in Arrow's layout.
struct StringBuffers {
  void Begin(int64_t count, int64_t bytes) {
    ends.Truncate(0);
    ends.Reserve(count + 1);
    ends.Push(0);
    data.Reserve(bytes);
  }

  // Both take `count` values from the front of `in`.
  void AppendPlain(ByteSpan& in, int64_t count) {
    uint32_t* next_end = ends.Extend(count);
    ByteSpan rest = in;
    for (int64_t i = 0; i < count; ++i) {
      const auto length = Load<uint32_t>(TakeBytes(rest, sizeof(uint32_t)).data());
      const bool is_short = length <= kShort && std::ssize(rest) >= kShort;
      const uint8_t* value = TakeBytes(rest, length).data();
      uint8_t* out = data.Extend(length);
      next_end[i] = data.size();
      if (is_short) {
        std::memcpy(out, value, kShort);
      } else {
        std::memcpy(out, value, length);
      }
    }
    in = rest;
  }

  void AppendByLengths(DeltaDecoder<uint32_t>& lengths, ByteSpan& in, int64_t count) {
    uint32_t* next_end = ends.Extend(count);
    lengths.Decode(count, next_end);
    int64_t end = data.size();
    for (int64_t i = 0; i < count; ++i) next_end[i] = end += next_end[i];
    const ByteSpan values = TakeBytes(in, end - data.size());
    data.Append(values.data(), std::ssize(values));
  }

  bool IsValidText() const {
    if (IsAscii(data.span())) return true;
    arrow::util::InitializeUTF8();
    const auto within_character = [&](uint32_t end) {
      return end < data.size() && (data[end] & 0xC0) == 0x80;
    };
    return arrow::util::ValidateUTF8(data.data(), data.size()) &&
           std::ranges::none_of(ends.span(), within_character);
  }

  // Adds the offsets and the data to an array of these strings. Follow with Begin().
  void MoveTo(arrow::ArrayData& array) {
    if (data.size() > std::numeric_limits<int32_t>::max()) {
      OrThrow(arrow::Status::CapacityError("a page holds 2 GiB of strings"));
    }
    if (arrow::is_large_binary_like(array.type->storage_id())) {
      PoolVector<int64_t> offsets;
      std::ranges::copy(ends.span(), offsets.Extend(ends.size()));
      array.buffers.push_back(offsets.Take());
    } else {
      array.buffers.push_back(ends.Take());
    }
    array.buffers.push_back(data.Take());
  }

  PoolVector<uint32_t> ends;  // After a leading 0.
  Bytes data;
};

class StringDecoder : public FlatDecoder {
 public:
  StringDecoder(const parquet::ColumnDescriptor& column, const TypePtr& type, int64_t batch_bytes)
      : FlatDecoder(column, type),
        is_text_(arrow::is_string(ValueType(type)->storage_id())),
        keeps_keys_(type->id() == arrow::Type::DICTIONARY),
        batch_bytes_(batch_bytes) {}

 private:
  void SetDictionary(ByteSpan plain, int64_t size) override {
    if (size > std::ssize(plain)) ThrowDamaged("a dictionary has too few values");
    dictionary_.Begin(size, std::ssize(plain));
    dictionary_.AppendPlain(plain, size);
    CheckText(dictionary_);
    if (keeps_keys_) {
      kept_dictionary_ = arrow::ArrayData::Make(ValueType(type_), size, {nullptr}, 0);
      return dictionary_.MoveTo(*kept_dictionary_);
    }
    for (int64_t i = 0; i < size; ++i) {
      longest_ = std::max<int64_t>(longest_, dictionary_.ends[i + 1] - dictionary_.ends[i]);
    }
  }

  void SetValues(parquet::Encoding::type encoding, ByteSpan bytes, int64_t entries) override {
    page_ = bytes;
    page_average_ = std::ssize(bytes) / entries;
    lengths_.reset();
    if (encoding == parquet::Encoding::DELTA_LENGTH_BYTE_ARRAY) {
      page_ = lengths_.emplace(bytes).Remainder();
    } else if (encoding != parquet::Encoding::PLAIN) {
      ThrowUnlistedEncoding();
    }
  }

  void BeginArray(int64_t rows) override {
    strings_.Begin(rows, std::min(rows * (last_average_ + 2), batch_bytes_));
    unchecked_ = false;
  }

  int64_t Room() const override {
    // An array is either keys or strings.
    const int64_t other_kind = PassesKeys() ? strings_.ends.size() - 1 : kept_keys_.size();
    if (other_kind > 0 || strings_.data.size() >= batch_bytes_) return 0;
    return batch_bytes_ / ((has_keys() ? longest_ : page_average_) + 1) + 1;
  }

  bool PassesKeys() const { return kept_dictionary_ && has_keys(); }

  void Append(const Piece& piece) override {
    if (PassesKeys()) {
      uint32_t* keys = kept_keys_.Extend(piece.rows);
      DecodeKeys(piece.values, keys);
      return Spread(piece, keys);
    }
    if (has_keys()) {
      LookUp(piece.values);
    } else if (lengths_) {
      strings_.AppendByLengths(*lengths_, page_, piece.values);
    } else {
      strings_.AppendPlain(page_, piece.values);
    }
    unchecked_ |= !has_keys();
    // Moves the ends back to their rows, last first. A null ends where the row before it does.
    uint32_t* ends = strings_.ends.Extend(piece.rows - piece.values) - piece.values;
    for (int64_t row = piece.rows - 1, left = piece.values; left <= row; --row) {
      ends[row] = ends[left - 1];
      left -= arrow::bit_util::GetBit(piece.validity, piece.first_row + row) ? 1 : 0;
    }
  }

  void FinishArray(arrow::ArrayData& array) override {
    if (kept_keys_.size() > 0) {
      array.dictionary = kept_dictionary_;
      return array.buffers.push_back(kept_keys_.Take());
    }
    if (unchecked_) CheckText(strings_);
    last_average_ = strings_.data.size() / array.length;
    array.type = ValueType(type_);
    strings_.MoveTo(array);
  }

  void CheckText(const StringBuffers& strings) const {
    if (is_text_ && !strings.IsValidText()) {
      OrThrow(arrow::Status::Invalid("a text value is not valid UTF-8"));
    }
  }

  void LookUp(int64_t count) {
    uint32_t keys[kPieceRows];
    DecodeKeys(count, keys);
    const uint32_t* known = dictionary_.ends.data();
    uint32_t* ends = strings_.ends.Extend(count);
    int64_t end = strings_.data.size();
    for (int64_t i = 0; i < count; ++i) ends[i] = end += known[keys[i] + 1] - known[keys[i]];
    strings_.data.Extend(end - strings_.data.size());
    if (longest_ <= 16) return CopyKnown<16>(keys, count, ends - 1);
    if (longest_ <= kShort) return CopyKnown<kShort>(keys, count, ends - 1);
    CopyKnown<0>(keys, count, ends - 1);
  }

  // Copies `kBytes` of each value, or with 0 its own length.
  template <int kBytes>
  void CopyKnown(const uint32_t* keys, int64_t count, const uint32_t* starts) {
    const uint32_t* known = dictionary_.ends.data();
    const uint8_t* from = dictionary_.data.data();
    uint8_t* to = strings_.data.data();
    for (int64_t i = 0; i < count; ++i) {
      std::memcpy(to + starts[i], from + known[keys[i]],
                  kBytes > 0 ? kBytes : starts[i + 1] - starts[i]);
    }
  }

  const bool is_text_;
  const bool keeps_keys_;
  const int64_t batch_bytes_;

  StringBuffers dictionary_;
  int64_t longest_ = 0;
  DataPtr kept_dictionary_;
  PoolVector<uint32_t> kept_keys_;

  ByteSpan page_;
  std::optional<DeltaDecoder<uint32_t>> lengths_;
  int64_t page_average_ = 0;

  StringBuffers strings_;
  bool unchecked_ = false;  // Some of them are not from the dictionary.
  int64_t last_average_ = 0;
};

}  // namespace

std::unique_ptr<FlatDecoder> MakeStringDecoder(const parquet::ColumnDescriptor& column,
                                               const TypePtr& type, int64_t batch_bytes) {
  if (!arrow::is_base_binary_like(ValueType(type)->storage_id())) return nullptr;
  return std::make_unique<StringDecoder>(column, type, batch_bytes);
}

}  // namespace bowshot::parquet_format
