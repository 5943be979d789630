#include "format/parquet/write/value_encoder.h"

#include <cmath>
#include <string>

#include <arrow/array/data.h>
#include <arrow/util/bit_util.h>
#include <parquet/schema.h>
#include <parquet/xxhasher.h>

#include "format/parquet/codec/bit_pack.h"
#include "format/parquet/codec/hybrid.h"

namespace bowshot::parquet_format {
namespace {

class BooleanEncoder : public ValueEncoder {
 public:
  explicit BooleanEncoder(arrow::MemoryPool* pool) : staged_(pool) {}

  void Add(const DataPtr& array, const Selection& values) override {
    const auto* bits = array->GetValues<uint8_t>(1, 0);
    uint8_t* out = staged_.Extend(values.count);
    values.ForEach([=](int64_t i, int64_t at) { out[i] = arrow::bit_util::GetBit(bits, at); });
  }

  int64_t staged_bytes() const override { return staged_.bytes(); }
  int64_t memory() const override { return staged_.memory(); }

  EncodedValues EncodePage(int /*pages_left*/, Bytes& page) override {
    EncodedValues encoded{parquet::Encoding::PLAIN};
    const int64_t count = staged_.size();
    if (count == 0) return encoded;
    const auto has = [&](int value) {
      return std::memchr(staged_.data(), value, count) != nullptr;
    };
    encoded.bounds = {std::string(1, has(0) ? 0 : 1), std::string(1, has(1) ? 1 : 0)};
    page.SetEnd(PackValues(staged_.data(), count, 1, page.Reserve(count / 8 + 1)));
    return encoded;
  }

  void Clear() override { staged_.Truncate(0); }

 private:
  Bytes staged_;
};

}  // namespace

std::unique_ptr<ValueEncoder> MakeValueEncoder(const Leaf& leaf, Workspace& workspace) {
  switch (leaf.descriptor->physical_type()) {
    case parquet::Type::BOOLEAN:
      return std::make_unique<BooleanEncoder>(workspace.options.pool);
    case parquet::Type::BYTE_ARRAY:
    case parquet::Type::FIXED_LEN_BYTE_ARRAY:
    case parquet::Type::INT96:
      return MakeStringEncoder(leaf, workspace);
    default:
      return MakeNumberEncoder(leaf, workspace);
  }
}

bool TooManyDistinct(int64_t distinct, int64_t seen, int64_t limit, const Workspace& workspace) {
  constexpr int64_t kFew = 256;
  constexpr int64_t kLeastSample = 4096;
  if (distinct > limit || (workspace.overdrawn && distinct > kFew)) return true;
  // Even the largest dictionary would have shown a few repeats by now.
  if (distinct == seen && seen >= kLeastSample / 4) return true;
  if (seen < kLeastSample || distinct * 2 < std::min(seen, limit)) return false;
  // So many would show among `seen` values drawn evenly from `limit`.
  const auto size = static_cast<double>(limit);
  return static_cast<double>(distinct) > -size * std::expm1(static_cast<double>(-seen) / size);
}

void EncodeKeys(std::span<const uint32_t> keys, int64_t dictionary_size, Bytes& page) {
  const int width = std::bit_width<uint64_t>(std::max<int64_t>(dictionary_size - 1, 1));
  page.Push(width);
  EncodeHybrid(keys, width, page);
}

uint64_t BloomHash(const void* value, int64_t size) {
  return parquet::XxHasher().Hash(std::string_view(static_cast<const char*>(value), size));
}

void RefuseOverlongDecimal(const Leaf& leaf) {
  throw parquet::ParquetStatusException(
      arrow::Status::Invalid("column \"", leaf.column, "\" holds a value with more digits than ",
                             leaf.type->ToString(), " has. Give it a wider type with --columns."));
}

}  // namespace bowshot::parquet_format
