#include <variant>

#include <arrow/array/data.h>
#include <arrow/type_traits.h>
#include <arrow/util/bit_util.h>
#include <parquet/schema.h>

#include "format/parquet/codec/bit_pack.h"
#include "format/parquet/codec/delta.h"
#include "format/parquet/read/flat_decoder.h"

namespace bowshot::parquet_format {
namespace {

// A decimal128, a UUID or any other 16 bytes.
struct Wide {
  int64_t low;
  int64_t high;
};

// Each conversion turns `count` PLAIN values of `width` bytes into Arrow's.

template <typename T>
void Copy(const uint8_t* plain, int /*width*/, int64_t count, T* out) {
  if (count > 0) std::memcpy(out, plain, count * sizeof(T));
}

template <typename Narrow, typename T>
void NarrowIntegers(const uint8_t* __restrict plain, int /*width*/, int64_t count,
                    T* __restrict out) {
  int32_t lost = 0;
  for (int64_t i = 0; i < count; ++i) {
    const auto value = Load<int32_t>(plain + i * sizeof(int32_t));
    out[i] = static_cast<T>(value);
    // Some writers extend the sign of unsigned values too.
    lost |=
        value != static_cast<Narrow>(value) && value != static_cast<std::make_signed_t<T>>(value);
  }
  if (lost != 0) ThrowDamaged("an integer is too large for its column's type");
}

template <typename Integer>
BOWSHOT_VECTORISED void WidenIntegers(const uint8_t* __restrict plain, int /*width*/, int64_t count,
                                      Wide* __restrict out) {
  for (int64_t i = 0; i < count; ++i) {
    const int64_t value = Load<Integer>(plain + i * sizeof(Integer));
    out[i].low = value;
    out[i].high = value < 0 ? -1 : 0;
  }
}

void WidenBigEndian(const uint8_t* plain, int width, int64_t count, Wide* out) {
  const auto widen = [width](const uint8_t* sixteen_bytes) {
    const __uint128_t bits = __uint128_t{__builtin_bswap64(Load<uint64_t>(sixteen_bytes))} << 64 |
                             __builtin_bswap64(Load<uint64_t>(sixteen_bytes + 8));
    return std::bit_cast<Wide>(static_cast<__int128_t>(bits) >> (128 - width * 8));
  };
  int64_t i = 0;
  for (; (count - i) * width >= 16; ++i) out[i] = widen(plain + i * width);
  for (; i < count; ++i) {
    uint8_t padded[16] = {};
    std::copy_n(plain + i * width, width, padded);
    out[i] = widen(padded);
  }
}

template <typename T>
class FixedDecoder : public FlatDecoder {
 public:
  using Convert = void (*)(const uint8_t*, int, int64_t, T*);

  FixedDecoder(const parquet::ColumnDescriptor& column, const TypePtr& type, int width,
               Convert convert)
      : FlatDecoder(column, type), width_(width), convert_(convert) {}

 private:
  void SetDictionary(ByteSpan plain, int64_t size) override {
    const uint8_t* values = TakeBytes(plain, size * width_).data();
    convert_(values, width_, size, dictionary_.Reset(size));
  }

  void SetValues(parquet::Encoding::type encoding, ByteSpan bytes, int64_t /*entries*/) override {
    const bool delta = encoding == parquet::Encoding::DELTA_BINARY_PACKED;
    if (encoding == parquet::Encoding::PLAIN) {
      page_ = bytes;
    } else if (delta && column_.physical_type() == parquet::Type::INT32) {
      page_.template emplace<DeltaDecoder<uint32_t>>(bytes);
    } else if (delta && column_.physical_type() == parquet::Type::INT64) {
      page_.template emplace<DeltaDecoder<uint64_t>>(bytes);
    } else {
      ThrowUnlistedEncoding();
    }
  }

  void BeginArray(int64_t rows) override { values_.Reserve(rows); }

  void Append(const Piece& piece) override {
    T* out = values_.Extend(piece.rows);
    if (has_keys()) {
      LookUp(piece.values, out);
    } else {
      std::visit([&](auto& page) { Decode(page, piece.values, out); }, page_);
    }
    Spread(piece, out);
  }

  void FinishArray(arrow::ArrayData& array) override { array.buffers.push_back(values_.Take()); }

  void LookUp(int64_t count, T* __restrict out) {
    uint32_t keys[kPieceRows];
    DecodeKeys(count, keys);
    const T* dictionary = dictionary_.data();
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; ++i) out[i] = dictionary[keys[i]];
  }

  void Decode(ByteSpan& plain, int64_t count, T* out) {
    convert_(TakeBytes(plain, count * width_).data(), width_, count, out);
  }

  template <typename Integer>
  void Decode(DeltaDecoder<Integer>& deltas, int64_t count, T* out) {
    Integer plain[kPieceRows];
    deltas.Decode(count, plain);
    convert_(reinterpret_cast<const uint8_t*>(plain), width_, count, out);
  }

  const int width_;
  const Convert convert_;
  PoolVector<T> dictionary_;
  std::variant<ByteSpan, DeltaDecoder<uint32_t>, DeltaDecoder<uint64_t>> page_;
  PoolVector<T> values_;
};

}  // namespace

std::unique_ptr<FlatDecoder> MakeFixedDecoder(const parquet::ColumnDescriptor& column,
                                              const TypePtr& type) {
  const parquet::Type::type physical = column.physical_type();
  if (physical == parquet::Type::BOOLEAN || physical == parquet::Type::INT96) return nullptr;
  const bool bytes = physical == parquet::Type::FIXED_LEN_BYTE_ARRAY;
  const int width = bytes ? column.type_length() : parquet::GetTypeByteSize(physical);
  const auto make = [&]<typename T>(void (*convert)(const uint8_t*, int, int64_t, T*)) {
    return std::make_unique<FixedDecoder<T>>(column, type, width, convert);
  };
  const arrow::DataType& storage = *StorageOf(type);
  switch (storage.id()) {
    case arrow::Type::INT8:
      return make(NarrowIntegers<int8_t, uint8_t>);
    case arrow::Type::UINT8:
      return make(NarrowIntegers<uint8_t, uint8_t>);
    case arrow::Type::INT16:
      return make(NarrowIntegers<int16_t, uint16_t>);
    case arrow::Type::UINT16:
      return make(NarrowIntegers<uint16_t, uint16_t>);
    case arrow::Type::DECIMAL128:
      if (bytes) return width >= 1 && width <= 16 ? make(WidenBigEndian) : nullptr;
      return width == 4 ? make(WidenIntegers<int32_t>) : make(WidenIntegers<int64_t>);
    default:
      if (arrow::is_decimal(storage.id()) || storage.byte_width() != width) return nullptr;
      if (width == 4) return make(Copy<uint32_t>);
      if (width == 8) return make(Copy<uint64_t>);
      return width == 16 ? make(Copy<Wide>) : nullptr;
  }
}

}  // namespace bowshot::parquet_format
