#include "engine/key_bounds.h"

#include <algorithm>
#include <array>
#include <limits>

#include <arrow/scalar.h>
#include <arrow/type.h>

#include "core/cast.h"
#include "core/error.h"
#include "core/strings.h"
#include "core/types.h"

namespace bowshot {
namespace {

using ScalarPtr = std::shared_ptr<arrow::Scalar>;
using TypePtr = std::shared_ptr<arrow::DataType>;

constexpr int64_t kSecondsInDay = 86'400;

arrow::Result<int64_t> ParseSeconds(std::string_view text) {
  constexpr std::string_view kUnits = "smhdw";
  constexpr std::array<int64_t, 5> kSeconds = {1, 60, 3600, kSecondsInDay, 7 * kSecondsInDay};
  constexpr int64_t kLongest = 200 * 366 * kSecondsInDay;  // Fits 64 bits as nanoseconds.
  const size_t unit = kUnits.find(text.back());
  const int64_t count = ParseInteger(Trim(text.substr(0, text.size() - 1))).value_or(-1);
  if (unit == std::string_view::npos || count < 0 || count > kLongest / kSeconds[unit]) {
    return UsageError(
        "--look-back takes a span such as 30s, 10m, 2h or 7d for this update key, "
        "up to 200 years, not " +
        Quote(text));
  }
  return count * kSeconds[unit];
}

arrow::Result<ScalarPtr> EarlierInstant(const arrow::Scalar& instant, std::string_view span) {
  ARROW_ASSIGN_OR_RAISE(int64_t amount, ParseSeconds(span));
  if (instant.type->id() == arrow::Type::DATE32) {
    const auto days = static_cast<int32_t>((amount + kSecondsInDay - 1) / kSecondsInDay);
    return arrow::MakeScalar(instant.type,
                             static_cast<const arrow::Date32Scalar&>(instant).value - days);
  }
  const auto unit = static_cast<const arrow::TimestampType&>(*instant.type).unit();
  for (int step = 0; step < static_cast<int>(unit); ++step) amount *= 1000;
  const int64_t value = static_cast<const arrow::TimestampScalar&>(instant).value;
  return arrow::MakeScalar(instant.type,
                           std::max(value, std::numeric_limits<int64_t>::min() + amount) - amount);
}

arrow::Result<ScalarPtr> SmallerNumber(const arrow::Scalar& number, const std::string& amount) {
  const bool whole = arrow::is_integer(number.type->id());
  const TypePtr wide = arrow::decimal256(
      76, whole ? 0 : static_cast<const arrow::DecimalType&>(*number.type).scale());
  const auto step = CastExactly(arrow::StringScalar(amount), wide, "");
  if (!step.ok() || amount.starts_with('-')) {
    return UsageError("--look-back takes a number like those of the update key, not " +
                      Quote(amount));
  }
  ARROW_ASSIGN_OR_RAISE(const auto start, CastExactly(number, wide, ""));
  const auto value = [](const ScalarPtr& s) {
    return static_cast<arrow::Decimal256Scalar&>(*s).value;
  };
  return std::make_shared<arrow::Decimal256Scalar>(arrow::Decimal256(value(start) + -value(*step)),
                                                   wide);
}

arrow::Result<ScalarPtr> LookBack(const arrow::Scalar& watermark, const std::string& amount) {
  const arrow::Type::type id = watermark.type->id();
  if (id == arrow::Type::DATE32 || id == arrow::Type::TIMESTAMP)
    return EarlierInstant(watermark, amount);
  if (arrow::is_integer(id) || arrow::is_decimal(id)) return SmallerNumber(watermark, amount);
  return UsageError(
      "--look-back needs an update key that is an integer, a decimal, a date or a "
      "timestamp, and this one is " +
      watermark.type->ToString());
}

ScalarPtr InTypeIfExact(const ScalarPtr& bound, const TypePtr& type) {
  // As text, 10 would sort before 9.
  if (!bound || (IsText(*type) && !IsText(*bound->type))) return bound;
  return CastExactly(*bound, type, "").ValueOr(bound);
}

arrow::Result<ScalarPtr> ParseBound(const std::string& flag, const std::string& text,
                                    const arrow::Field& key) {
  const TypePtr type = PlainType(key.type());
  const arrow::StringScalar literal(text);
  if (type->id() == arrow::Type::NA) return std::make_shared<arrow::StringScalar>(text);
  auto bound = CastExactly(literal, type, key.name());
  if (!bound.ok() && type->id() == arrow::Type::TIMESTAMP) {
    const auto zoneless =
        CastExactly(literal, arrow::timestamp(arrow::TimeUnit::MICRO), key.name());
    if (zoneless.ok()) bound = CastExactly(**zoneless, type, key.name());
  }
  if (bound.ok()) return bound;
  return UsageError(flag + ": " + Quote(text) + " is not a value of column " + Quote(key.name()) +
                    ", which is " + type->ToString());
}

}  // namespace

arrow::Result<std::optional<KeyRange>> RangeToRead(const Job& job, const arrow::Field& key,
                                                   ScalarPtr watermark) {
  KeyRange range{.column = key.name()};
  if (job.mode == Mode::kBackfill) {
    ARROW_ASSIGN_OR_RAISE(range.lower, ParseBound("--range", job.range[0], key));
    ARROW_ASSIGN_OR_RAISE(range.upper, ParseBound("--range", job.range[1], key));
    return range;
  }
  if (!watermark || !watermark->is_valid) {
    if (job.watermark.empty()) return std::nullopt;
    ARROW_ASSIGN_OR_RAISE(watermark, ParseBound("--watermark", job.watermark, key));
  }
  const TypePtr type = PlainType(key.type());
  range.with_nulls = true;
  range.lower = InTypeIfExact(watermark, type);
  if (!job.look_back.empty()) {
    watermark = range.lower;
    ARROW_ASSIGN_OR_RAISE(range.lower, LookBack(*watermark, job.look_back));
    range.lower = InTypeIfExact(InTypeIfExact(range.lower, watermark->type), type);
  }
  return range;
}

KeyRange RangeOver(const KeyRange& range, const arrow::Field& column) {
  const TypePtr type = PlainType(column.type());
  const auto convert = [&](const ScalarPtr& bound) {
    return bound ? CastExactly(*bound, type, "").ValueOr(bound) : nullptr;
  };
  return {column.name(), convert(range.lower), convert(range.upper), range.with_nulls};
}

bool HasType(const KeyRange& range, const arrow::DataType& type) {
  return range.lower->type->Equals(type) && (!range.upper || range.upper->type->Equals(type));
}

}  // namespace bowshot
