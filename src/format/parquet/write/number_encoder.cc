#include <cmath>
#include <limits>
#include <string>
#include <type_traits>

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <parquet/schema.h>

#include "format/parquet/codec/delta.h"
#include "format/parquet/write/number_dictionary.h"
#include "format/parquet/write/value_encoder.h"

namespace bowshot::parquet_format {
namespace {

// Extends each value as its own signedness demands.
template <typename From, typename T>
BOWSHOT_VECTORISED void Gather(const uint8_t* __restrict base, int stride, const Selection& values,
                               T* __restrict out) {
  using Wide = std::conditional_t<std::is_signed_v<From>, std::make_signed_t<T>, T>;
  if (stride == sizeof(From)) {
    values.ForEach([=](int64_t i, int64_t at) {
      out[i] = Wide{Load<From>(base + at * static_cast<int64_t>(sizeof(From)))};
    });
  } else {
    values.ForEach([=](int64_t i, int64_t at) { out[i] = Wide{Load<From>(base + at * stride)}; });
  }
}

// Keeps the low bits of decimals of `kWords` words. Returns whether the rest were only sign.
template <int kWords, typename T>
BOWSHOT_VECTORISED bool NarrowDecimals(const uint8_t* __restrict base, const Selection& values,
                                       T* __restrict out) {
  int64_t lost = 0;
  values.ForEach([=, &lost](int64_t i, int64_t at) {
    const uint8_t* decimal = base + at * kWords * 8;
    const auto low = Load<int64_t>(decimal);
    out[i] = static_cast<T>(low);
    lost |= low ^ static_cast<std::make_signed_t<T>>(low);
    for (int word = 1; word < kWords; ++word)
      lost |= Load<int64_t>(decimal + word * 8) ^ (low >> 63);
  });
  return lost == 0;
}

// Maps bit patterns to signed integers that compare in a column's order. It is its own inverse.
template <typename T>
struct Ranking {
  using Rank = std::make_signed_t<T>;
  static constexpr Rank kSign = std::numeric_limits<Rank>::min();

  explicit Ranking(Order order)
      : flip(order == Order::kUnsigned ? kSign : 0),
        flip_if_negative(order == Order::kFloat ? ~kSign : 0) {}

  Rank operator()(Rank bits) const { return bits ^ flip ^ (bits < 0 ? flip_if_negative : 0); }

  Rank flip;
  Rank flip_if_negative;
};

template <typename T>
struct RankRange {
  using Rank = std::make_signed_t<T>;

  Rank least = std::numeric_limits<Rank>::max();
  Rank most = std::numeric_limits<Rank>::min();
};

template <typename T>
BOWSHOT_VECTORISED RankRange<T> FindRange(std::span<const T> values, Ranking<T> rank) {
  using Rank = std::make_signed_t<T>;
  // Independent lanes hide the latency of comparing 64-bit vectors.
  constexpr size_t kLanes = 16;
  RankRange<T> range;
  Rank least[kLanes];
  Rank most[kLanes];
  std::fill_n(least, kLanes, range.least);
  std::fill_n(most, kLanes, range.most);
  const auto include = [&](size_t lane, T value) {
    const Rank ranked = rank(value);
    least[lane] = ranked < least[lane] ? ranked : least[lane];
    most[lane] = ranked > most[lane] ? ranked : most[lane];
  };
  size_t next = 0;
  for (; next + kLanes <= values.size(); next += kLanes) {
    for (size_t lane = 0; lane < kLanes; ++lane) include(lane, values[next + lane]);
  }
  for (; next < values.size(); ++next) include(0, values[next]);
  return {*std::min_element(least, least + kLanes), *std::max_element(most, most + kLanes)};
}

// Returns the most distinct values for which a dictionary makes a chunk of `count` values smaller
// than an encoding that spends `other_bits` on each.
int64_t DictionaryLimit(int64_t count, double other_bits, int entry_bits) {
  // Few values mean runs, which keys hold best, and readers filter by the dictionary.
  int64_t limit = 64;
  for (int key_bits = 7; int64_t{1} << key_bits <= kMaxDictionarySize; ++key_bits) {
    const double paid_for = static_cast<double>(count) * (other_bits - key_bits) / entry_bits;
    limit = std::max(limit, std::min(int64_t{1} << key_bits, static_cast<int64_t>(paid_for)));
  }
  return limit;
}

// INT32, INT64, FLOAT and DOUBLE, as bit patterns.
template <typename T>
class NumberEncoder : public ValueEncoder {
 public:
  NumberEncoder(const Leaf& leaf, Workspace& workspace)
      : leaf_(leaf),
        workspace_(workspace),
        rank_(leaf.order),
        staged_(workspace.options.pool),
        dictionary_(workspace.options.pool, workspace.dictionary_bytes / 4),
        keyed_(workspace.options.dictionary && leaf.type->id() != arrow::Type::NA) {}

  void Add(const DataPtr& array, const Selection& values) override {
    const uint8_t* base = array->GetValues<uint8_t>(1, leaf_.offset);
    T* out = staged_.Extend(values.count);
    switch (leaf_.type->id()) {
      case arrow::Type::INT8:
        return Gather<int8_t>(base, leaf_.stride, values, out);
      case arrow::Type::UINT8:
        return Gather<uint8_t>(base, leaf_.stride, values, out);
      case arrow::Type::INT16:
        return Gather<int16_t>(base, leaf_.stride, values, out);
      case arrow::Type::UINT16:
        return Gather<uint16_t>(base, leaf_.stride, values, out);
      case arrow::Type::DECIMAL64:
        return CheckNarrowed(NarrowDecimals<1>(base, values, out));
      case arrow::Type::DECIMAL128:
        return CheckNarrowed(NarrowDecimals<2>(base, values, out));
      case arrow::Type::DECIMAL256:
        return CheckNarrowed(NarrowDecimals<4>(base, values, out));
      default:
        return Gather<T>(base, leaf_.stride, values, out);
    }
  }

  int64_t staged_bytes() const override { return staged_.bytes(); }
  int64_t memory() const override { return staged_.memory() + dictionary_.memory(); }

  EncodedValues EncodePage(int pages_left, Bytes& page) override {
    std::optional<Bounds> bounds;
    if (staged_.size() > 0) {
      const RankRange<T> range = FindRange(staged_.span(), rank_);
      range_ = {std::min(range_.least, range.least), std::max(range_.most, range.most)};
      bounds = {Plain(rank_(range.least)), Plain(rank_(range.most))};
    }
    const parquet::Encoding::type encoding = EncodeStaged(pages_left, page);
    const bool plain = encoding == parquet::Encoding::PLAIN;
    return {encoding, std::move(bounds), plain ? AsBytes(staged_.span()) : ByteSpan()};
  }

  void Clear() override { staged_.Truncate(0); }

  int32_t EncodeDictionary(Bytes& page) const override {
    const ByteSpan plain = AsBytes(dictionary_.values());
    page.Append(plain.data(), std::ssize(plain));
    return static_cast<int32_t>(dictionary_.size());
  }

  void HashStaged(PoolVector<uint64_t>& hashes) const override { Hash(staged_.span(), hashes); }
  void HashDictionary(PoolVector<uint64_t>& hashes) const override {
    Hash(dictionary_.values(), hashes);
  }

 private:
  static constexpr int kBits = sizeof(T) * 8;

  static std::string Plain(T value) { return {reinterpret_cast<const char*>(&value), sizeof(T)}; }

  static ByteSpan AsBytes(std::span<const T> values) {
    return {reinterpret_cast<const uint8_t*>(values.data()), values.size_bytes()};
  }

  static void Hash(std::span<const T> values, PoolVector<uint64_t>& hashes) {
    for (const T& value : values) hashes.Push(BloomHash(&value, sizeof(T)));
  }

  void CheckNarrowed(bool exact) const {
    if (!exact) RefuseOverlongDecimal(leaf_);
  }

  parquet::Encoding::type EncodeStaged(int pages_left, Bytes& page) {
    const bool may_delta = leaf_.order != Order::kFloat && !workspace_.options.compat;
    const double delta_bits = may_delta ? EstimateDeltaBits(staged_.span()) : kBits;
    // Differences that are nearly as wide as the values are slower to read and no smaller.
    const bool delta = delta_bits < kBits - 2;
    // The codec takes about a quarter off PLAIN values that repeat.
    if (keyed_ && LookUpKeys(pages_left, delta ? delta_bits : kBits * 0.75)) {
      EncodeKeys(workspace_.keys.span(), dictionary_.size(), page);
      return parquet::Encoding::RLE_DICTIONARY;
    }
    if (delta) {
      EncodeDelta(staged_.span(), page);
      return parquet::Encoding::DELTA_BINARY_PACKED;
    }
    return parquet::Encoding::PLAIN;
  }

  // Fills the workspace's keys, or gives the dictionary up and returns false.
  bool LookUpKeys(int pages_left, double other_bits) {
    constexpr size_t kStep = 1024;
    const std::span<const T> values = staged_.span();
    const int64_t size_before = dictionary_.size();
    // Entries that earlier pages have paid for are free to this one.
    const int64_t limit =
        std::min(std::max(size_before + size_before / 2,
                          DictionaryLimit(seen_ + staged_.size() * pages_left, other_bits, kBits)),
                 std::min<int64_t>(kMaxDictionarySize, workspace_.dictionary_bytes / sizeof(T)));
    // Floats of both signs can share their low bits however near their ranks are.
    const bool straddles = leaf_.order == Order::kFloat && range_.least < 0;
    const T range = straddles ? ~T{0} : static_cast<T>(range_.most) - static_cast<T>(range_.least);
    uint32_t* keys = workspace_.keys.Reset(staged_.size());
    for (size_t done = 0; done < values.size(); done += kStep) {
      const auto step = values.subspan(done, std::min(kStep, values.size() - done));
      dictionary_.Encode(step, range, keys + done);
      seen_ += std::ssize(step);
      if (!leaf_.keyed && TooManyDistinct(dictionary_.size(), seen_, limit, workspace_)) {
        dictionary_.Close(size_before);
        return keyed_ = false;
      }
    }
    return true;
  }

  const Leaf& leaf_;
  Workspace& workspace_;
  const Ranking<T> rank_;
  PoolVector<T> staged_;
  RankRange<T> range_;  // Of the whole chunk.
  NumberDictionary<T> dictionary_;
  bool keyed_;
  int64_t seen_ = 0;
};

}  // namespace

std::unique_ptr<ValueEncoder> MakeNumberEncoder(const Leaf& leaf, Workspace& workspace) {
  if (parquet::GetTypeByteSize(leaf.descriptor->physical_type()) == sizeof(uint32_t)) {
    return std::make_unique<NumberEncoder<uint32_t>>(leaf, workspace);
  }
  return std::make_unique<NumberEncoder<uint64_t>>(leaf, workspace);
}

}  // namespace bowshot::parquet_format
