#include <array>
#include <limits>

#include <arrow/array.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "connector/postgres/codec/numeric.h"
#include "connector/postgres/codec/value_encoder.h"
#include "core/types.h"

namespace bowshot::postgres {
namespace {

using arrow::Status;
using Kind = Type::Kind;

// The microseconds to which a time, timestamp or interval of this modifier is rounded.
int64_t Resolution(int32_t modifier) {
  const int digits = modifier & 0xffff;
  return digits < 6 ? static_cast<int64_t>(kPowersOfTen[6 - digits]) : 1;
}

// A format names its Arrow value and the most bytes that it becomes, says whether the server
// would keep a value as it is, and writes it.
template <typename Bits>
struct Swap {
  using Value = Bits;
  static constexpr int kMaxBytes = sizeof(Bits);
  static bool Fits(Value /*value*/) { return true; }
  static char* Write(Value value, char* out) { return Store(value, out); }
};

struct Uuid {
  using Value = std::array<char, 16>;
  static constexpr int kMaxBytes = 16;
  static bool Fits(const Value& /*value*/) { return true; }
  static char* Write(const Value& value, char* out) { return std::ranges::copy(value, out).out; }
};

// Dates, times and timestamps.
template <typename T>
struct Moment {
  using Value = T;
  static constexpr int kMaxBytes = sizeof(T);
  bool Fits(T value) const {
    return value >= first && value <= last && (resolution == 1 || value % resolution == 0);
  }
  char* Write(T value, char* out) const { return Store<T>(value - epoch, out); }

  T epoch;
  T first;
  T last;
  T resolution;
};

// Postgres counts from 4714-11-24 BC. Its dates end with the year 5874897.
constexpr int32_t kFirstDay = -2'440'588;
constexpr int32_t kLastDay = 2'145'042'905;

template <typename From>
struct Interval {
  using Value = From;
  static constexpr int kMaxBytes = 16;

  struct Parts {
    int64_t micros;
    int32_t days = 0;
    int32_t months = 0;
    bool exact = true;
  };
  static Parts Split(int64_t micros) { return {micros}; }
  static Parts Split(const arrow::MonthDayNanoIntervalType::MonthDayNanos& value) {
    return {value.nanoseconds / 1000, value.days, value.months, value.nanoseconds % 1000 == 0};
  }

  bool Fits(const Value& value) const {
    const Parts parts = Split(value);
    if (!parts.exact) return false;
    // The high half of the modifier has a bit for each unit. All below the smallest is cut off.
    const auto has = [this](int bit) { return (modifier >> 16 & 1 << bit) != 0; };
    constexpr int kMonth = 1, kDay = 3, kHour = 10, kMinute = 11, kSecond = 12;
    if (has(kSecond)) return parts.micros % Resolution(modifier) == 0;
    if (has(kMinute)) return parts.micros % 60'000'000 == 0;
    if (has(kHour)) return parts.micros % 3'600'000'000 == 0;
    if (parts.micros != 0) return false;
    return has(kDay) || (parts.days == 0 && (has(kMonth) || parts.months % 12 == 0));
  }
  static char* Write(const Value& value, char* out) {
    const Parts parts = Split(value);
    return Store(parts.months, Store(parts.days, Store(parts.micros, out)));
  }

  int32_t modifier;
};

template <int kWidth>
struct Decimal {
  using Value = std::array<char, kWidth>;
  static constexpr int kMaxBytes = MaxNumericBytes(kWidth);
  static bool Fits(const Value& /*value*/) { return true; }
  char* Write(const Value& value, char* out) const {
    return WriteNumeric(value.data(), kWidth, scale, out);
  }

  int scale;
};

template <typename Format>
class FixedEncoder final : public ValueEncoder {
 public:
  FixedEncoder(EncoderPlace place, Format format) : ValueEncoder(place), format_(format) {}

  int64_t MaxBytes(int64_t begin, int64_t end) const override {
    return (4 + Format::kMaxBytes) * (end - begin);
  }

 private:
  Status Prepare(const std::shared_ptr<arrow::Array>& values) override {
    values_ = values->data()->GetValues<typename Format::Value>(1);
    for (int64_t row = 0, length = values->length(); row < length; ++row) {
      if (!format_.Fits(values_[row]) && !IsNull(row)) return Refuse(row);
    }
    return Status::OK();
  }

  char* WriteValue(int64_t row, char* out) const override {
    return Close(out, format_.Write(values_[row], out + 4));
  }

  const Format format_;
  const typename Format::Value* values_ = nullptr;
};

class BoolEncoder final : public ValueEncoder {
 public:
  using ValueEncoder::ValueEncoder;

  int64_t MaxBytes(int64_t begin, int64_t end) const override { return 5 * (end - begin); }

 private:
  Status Prepare(const std::shared_ptr<arrow::Array>& values) override {
    values_ = static_cast<const arrow::BooleanArray*>(values.get());
    return Status::OK();
  }

  char* WriteValue(int64_t row, char* out) const override {
    return Close(out, Store<uint8_t>(values_->Value(row), out + 4));
  }

  const arrow::BooleanArray* values_ = nullptr;
};

template <typename Format>
std::unique_ptr<ValueEncoder> Make(EncoderPlace place, Format format) {
  return std::make_unique<FixedEncoder<Format>>(place, format);
}

std::unique_ptr<ValueEncoder> MakeNumericEncoder(const arrow::DataType& from, EncoderPlace place) {
  const int scale = static_cast<const arrow::DecimalType&>(from).scale();
  if (from.id() == arrow::Type::DECIMAL128) return Make(place, Decimal<16>{scale});
  return from.id() == arrow::Type::DECIMAL256 ? Make(place, Decimal<32>{scale}) : nullptr;
}

}  // namespace

std::unique_ptr<ValueEncoder> MakeFixedEncoder(const arrow::DataType& from, EncoderPlace place) {
  const Type& type = place.type;
  if (!WantedType(type, from.GetSharedPtr())->Equals(from)) return nullptr;
  const int64_t resolution = Resolution(type.modifier);
  switch (type.kind) {
    case Kind::kBool:
      return std::make_unique<BoolEncoder>(place);
    case Kind::kInt16:
      return Make(place, Swap<uint16_t>{});
    case Kind::kInt32:
    case Kind::kOid:
    case Kind::kFloat32:
      return Make(place, Swap<uint32_t>{});
    case Kind::kInt64:
    case Kind::kFloat64:
      return Make(place, Swap<uint64_t>{});
    case Kind::kNumeric:
      return arrow::is_decimal(from.id()) ? MakeNumericEncoder(from, place) : nullptr;
    case Kind::kUuid:
      return Make(place, Uuid{});
    case Kind::kDate:
      return Make(place, Moment<int32_t>{kEpochDays, kFirstDay, kLastDay, 1});
    case Kind::kTime:
      return Make(place, Moment<int64_t>{0, 0, kDayMicros, resolution});
    case Kind::kTimestamp:
    case Kind::kTimestampTz:
      return Make(place, Moment<int64_t>{kEpochMicros, kFirstDay * kDayMicros,
                                         std::numeric_limits<int64_t>::max(), resolution});
    case Kind::kInterval:
      if (from.id() == arrow::Type::DURATION) return Make(place, Interval<int64_t>{type.modifier});
      return Make(place, Interval<arrow::MonthDayNanoIntervalType::MonthDayNanos>{type.modifier});
    default:
      return nullptr;
  }
}

}  // namespace bowshot::postgres
