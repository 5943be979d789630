#include <limits>
#include <string>

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/util/bitmap_builders.h>

#include "connector/postgres/codec/numeric.h"
#include "connector/postgres/codec/value_decoder.h"
#include "core/error.h"

namespace bowshot::postgres {
namespace {

using arrow::Status;
using Kind = Type::Kind;

template <typename T>
void Put(const T& value, char* out) {
  std::memcpy(out, &value, sizeof value);
}

// Says why a value could not be converted.
struct Complaint {
  std::string value;
  std::string reason;
  bool special = true;  // Else it is an ordinary number, which may never become NULL.
};

template <typename T>
std::string InfinityOr(T value, std::string finite) {
  if (value == std::numeric_limits<T>::max()) return "infinity";
  return value == std::numeric_limits<T>::min() ? "-infinity" : std::move(finite);
}

// A conversion gives the width of an Arrow value, says whether bytes are well formed, converts
// them if it can, and explains itself if it cannot.
template <size_t kWireBytes, int kArrowBytes = kWireBytes>
struct Conversion {
  static constexpr int kWidth = kArrowBytes;
  static bool IsWellFormed(std::string_view bytes) { return bytes.size() == kWireBytes; }
  static Complaint Explain(const char* /*in*/) { return {}; }
};

template <typename Bits>
struct Swap : Conversion<sizeof(Bits)> {
  static bool Convert(const char* in, char* out) {
    Put(Load<Bits>(in), out);
    return true;
  }
};

struct Uuid : Conversion<16> {
  static bool Convert(const char* in, char* out) {
    std::memcpy(out, in, kWidth);
    return true;
  }
};

// Dates and timestamps. The extremes of the integer stand for the infinities.
template <typename T, T kEpoch>
struct SinceEpoch : Conversion<sizeof(T)> {
  static bool Convert(const char* in, char* out) {
    const T value = Load<T>(in);
    if (value == std::numeric_limits<T>::min() || value > std::numeric_limits<T>::max() - kEpoch) {
      return false;
    }
    Put<T>(value + kEpoch, out);
    return true;
  }
  static Complaint Explain(const char* in) {
    return {InfinityOr(Load<T>(in), "after 294247-01-10"),
            "is beyond the dates that the target can be given"};
  }
};

struct Time : Conversion<8> {
  static bool Convert(const char* in, char* out) {
    Put(Load<int64_t>(in), out);
    return Load<uint64_t>(in) < kDayMicros;
  }
  static Complaint Explain(const char* /*in*/) { return {"24:00:00", "is not a time of day"}; }
};

// Microseconds, days and months on the wire; months, days and nanoseconds in Arrow.
struct Interval : Conversion<16> {
  static bool Convert(const char* in, char* out) {
    int64_t nanos;
    if (__builtin_mul_overflow(Load<int64_t>(in), 1000, &nanos)) return false;
    Put(Load<int32_t>(in + 12), out);
    Put(Load<int32_t>(in + 8), out + 4);
    Put(nanos, out + 8);
    return true;
  }
  static Complaint Explain(const char* in) {
    const auto micros = Load<int64_t>(in);
    return {InfinityOr(micros, std::to_string(micros / 3'600'000'000) + " hours"),
            "is beyond the 2,562,047 hours that an interval can carry"};
  }
};

template <int kArrowBytes>
struct Decimal {
  static constexpr int kWidth = kArrowBytes;
  static bool IsWellFormed(std::string_view bytes) { return Numeric::IsWellFormed(bytes); }

  bool Convert(const char* in, char* out) const {
    int64_t small;
    if (!ToSmallDecimal(Numeric(in), bounds, small)) [[unlikely]] {
      return ToDecimal(Numeric(in), bounds, kWidth, out);
    }
    Put(small, out);
    for (int i = 8; i < kWidth; i += 8) Put(small >> 63, out + i);
    return true;
  }
  Complaint Explain(const char* in) const {
    return {Numeric(in).ToString(),
            "does not fit decimal(" + std::to_string(bounds.precision) + "," +
                std::to_string(bounds.scale) + ")",
            !Numeric(in).is_finite()};
  }

  NumericBounds bounds;
};

template <typename How>
class FixedDecoder : public ValueDecoder {
 public:
  FixedDecoder(std::shared_ptr<arrow::DataType> type, ColumnState state, How how = {},
               bool guessed = false)
      : ValueDecoder(std::move(type), state), how_(how), guessed_(guessed) {}

  int64_t bytes() const override { return values_.size(); }

 protected:
  Status Fill(arrow::ArrayData& data) override { return values_.MoveTo(data); }

 private:
  Status Decode(std::span<Cursor> cursors) override {
    ARROW_ASSIGN_OR_RAISE(char* out, values_.Extend(cursors.size() * How::kWidth));
    const How how = how_;  // A copy, which the writes through `out` cannot be thought to change.
    for (size_t i = 0; i < cursors.size(); ++i, out += How::kWidth) {
      std::string_view value;
      if (!cursors[i].Take(value)) [[unlikely]]
        return Malformed();
      if (value.data() == nullptr) {
        SetNull(i);
      } else if (!How::IsWellFormed(value)) [[unlikely]] {
        return Malformed();
      } else if (how.Convert(&value.front(), out)) [[likely]] {
        continue;
      } else {
        ARROW_RETURN_NOT_OK(Complain(i, &value.front()));
      }
      std::memset(out, 0, How::kWidth);
    }
    return Status::OK();
  }

  [[gnu::noinline]] Status Complain(size_t index, const char* value) {
    const Complaint complaint = how_.Explain(value);
    const std::string& name = column().field->name();
    if (guessed_) return GuessMissed("a value of column \"" + name + "\" " + complaint.reason);
    if (complaint.special) return Misfit(index, complaint.value, complaint.reason);
    return Refusal(name, complaint.value, complaint.reason,
                   "Give a wider decimal, or text, as in --columns '" + name + ":text'.");
  }

  const How how_;
  const bool guessed_;
  OutputBuffer values_;
};

class BoolDecoder final : public FixedDecoder<Swap<uint8_t>> {
 public:
  using FixedDecoder::FixedDecoder;

 private:
  Status Fill(arrow::ArrayData& data) override {
    ARROW_RETURN_NOT_OK(FixedDecoder::Fill(data));
    const auto bytes = data.buffers.back();
    ARROW_ASSIGN_OR_RAISE(data.buffers.back(),
                          arrow::internal::BytesToBits(bytes->span_as<uint8_t>()));
    return Status::OK();
  }
};

// Text and bytes. The first `skip` bytes of each value are left out.
class BytesDecoder : public ValueDecoder {
 public:
  BytesDecoder(std::shared_ptr<arrow::DataType> type, ColumnState state, size_t skip = 0)
      : ValueDecoder(std::move(type), state), skip_(skip) {}

  int64_t bytes() const override { return offsets_.size() + data_.size(); }

 protected:
  Status Decode(std::span<Cursor> cursors) override {
    ARROW_ASSIGN_OR_RAISE(int32_t* ends, offsets_.Extend(cursors.size()));
    const size_t skip = skip_;
    const int64_t start = data_.size();
    int64_t end = start;
    for (size_t i = 0; i < cursors.size(); ++i) {
      std::string_view value;
      if (!cursors[i].Take(value)) [[unlikely]]
        return Malformed();
      if (value.data() == nullptr) {
        SetNull(i);
      } else if (value.size() < skip) [[unlikely]] {
        return Malformed();
      } else {
        end += static_cast<int64_t>(value.size() - skip);
      }
      ends[i] = static_cast<int32_t>(end);
    }
    if (end > std::numeric_limits<int32_t>::max()) {
      return Status::CapacityError("column \"", column().field->name(),
                                   "\": a value exceeds 2 GiB");
    }

    // Each cursor now stands at the end of its value.
    ARROW_ASSIGN_OR_RAISE(char* out, data_.Extend(end - start));
    for (size_t i = 0; i < cursors.size(); ++i) {
      const int32_t length = ends[i] - ends[static_cast<int64_t>(i) - 1];
      const char* in = cursors[i].position - length;
      if (length <= kCursorSlack) {
        std::memcpy(out, in, kCursorSlack);
      } else {
        std::memcpy(out, in, length);
      }
      out += length;
    }
    return Status::OK();
  }

 private:
  Status Fill(arrow::ArrayData& data) override {
    ARROW_RETURN_NOT_OK(offsets_.MoveTo(data));
    return data_.MoveTo(data);
  }

  const size_t skip_;
  OffsetBuffer offsets_;
  OutputBuffer data_;
};

// For numerics that no decimal holds.
class NumericTextDecoder final : public BytesDecoder {
 public:
  using BytesDecoder::BytesDecoder;

 private:
  Status Decode(std::span<Cursor> cursors) override {
    // Rewrites the values as the server would have sent them as text.
    std::string texts;
    std::vector<size_t> starts;
    for (Cursor& cursor : cursors) {
      std::string_view value;
      if (!cursor.Take(value)) return Malformed();
      const bool null = value.data() == nullptr;
      if (!null && !Numeric::IsWellFormed(value)) return Malformed();
      const std::string text = null ? "" : Numeric(value).ToString();
      starts.push_back(texts.size());
      texts.append(4, '\0').append(text);
      Store(null ? kNullLength : static_cast<int32_t>(text.size()), &texts[starts.back()]);
    }
    const size_t size = texts.size();
    texts.append(kCursorSlack, '\0');
    std::vector<Cursor> rewritten;
    rewritten.reserve(starts.size());
    for (const size_t start : starts) rewritten.push_back({&texts[start], &texts[size]});
    return BytesDecoder::Decode(rewritten);
  }
};

std::unique_ptr<ValueDecoder> MakeNumericDecoder(const Type& type,
                                                 const std::shared_ptr<arrow::DataType>& as,
                                                 ColumnState state) {
  if (as->id() == arrow::Type::STRING) return std::make_unique<NumericTextDecoder>(as, state);
  const auto& decimal = static_cast<const arrow::DecimalType&>(*as);
  const NumericBounds bounds{decimal.precision(), decimal.scale()};
  const bool guessed = state.column.guessed && HasOpenNumeric(type);
  if (as->id() == arrow::Type::DECIMAL128) {
    return std::make_unique<FixedDecoder<Decimal<16>>>(as, state, Decimal<16>{bounds}, guessed);
  }
  return std::make_unique<FixedDecoder<Decimal<32>>>(as, state, Decimal<32>{bounds}, guessed);
}

}  // namespace

std::unique_ptr<ValueDecoder> MakeFlatDecoder(const Type& type,
                                              const std::shared_ptr<arrow::DataType>& as,
                                              ColumnState state) {
  switch (as->id() == arrow::Type::BINARY ? Kind::kBytes : type.kind) {
    case Kind::kBool:
      return std::make_unique<BoolDecoder>(as, state);
    case Kind::kInt16:
      return std::make_unique<FixedDecoder<Swap<uint16_t>>>(as, state);
    case Kind::kInt32:
    case Kind::kOid:
    case Kind::kFloat32:
      return std::make_unique<FixedDecoder<Swap<uint32_t>>>(as, state);
    case Kind::kInt64:
    case Kind::kFloat64:
      return std::make_unique<FixedDecoder<Swap<uint64_t>>>(as, state);
    case Kind::kNumeric:
      return MakeNumericDecoder(type, as, state);
    case Kind::kUuid:
      return std::make_unique<FixedDecoder<Uuid>>(as, state);
    case Kind::kDate:
      return std::make_unique<FixedDecoder<SinceEpoch<int32_t, kEpochDays>>>(as, state);
    case Kind::kTime:
      return std::make_unique<FixedDecoder<Time>>(as, state);
    case Kind::kTimestamp:
    case Kind::kTimestampTz:
      return std::make_unique<FixedDecoder<SinceEpoch<int64_t, kEpochMicros>>>(as, state);
    case Kind::kInterval:
      return std::make_unique<FixedDecoder<Interval>>(as, state);
    case Kind::kJsonb:
      return std::make_unique<BytesDecoder>(as, state, sizeof kJsonbVersion);
    default:
      return std::make_unique<BytesDecoder>(as, state);
  }
}

}  // namespace bowshot::postgres
