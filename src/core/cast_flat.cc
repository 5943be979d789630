#include "core/cast_flat.h"

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>

#include "core/text/convert.h"
#include "core/types.h"

namespace bowshot {
namespace {

using arrow::Type;
using ArrayPtr = std::shared_ptr<arrow::Array>;
using TypePtr = std::shared_ptr<arrow::DataType>;

// Values convert within a family. Arrow would also read any integer as a time, which is a guess.
enum class Family { kNumber, kInstant, kSpan, kBytes, kOther };

Family FamilyOf(const arrow::DataType& type) {
  const Type::type id = type.id();
  if (id == Type::BOOL || arrow::is_numeric(id) || arrow::is_decimal(id)) return Family::kNumber;
  if (id == Type::DATE32 || id == Type::TIMESTAMP) return Family::kInstant;
  if (arrow::is_time(id) || id == Type::DURATION || id == Type::INTERVAL_MONTH_DAY_NANO) {
    return Family::kSpan;
  }
  if (id == Type::BINARY || id == Type::FIXED_SIZE_BINARY) return Family::kBytes;
  return Family::kOther;
}

arrow::Status Changed() { return arrow::Status::Invalid("a value would change"); }

// Arrow's checked cast, which misses some losses: those show when the values are cast back.
arrow::Result<ArrayPtr> ThereAndBack(const ArrayPtr& values, const TypePtr& type) {
  if (values->type()->Equals(*type)) return values;
  ARROW_ASSIGN_OR_RAISE(auto cast, arrow::compute::Cast(*values, type));
  ARROW_ASSIGN_OR_RAISE(
      const auto back,
      arrow::compute::Cast(*cast, values->type(), arrow::compute::CastOptions::Unsafe()));
  if (!back->Equals(*values, arrow::EqualOptions().nans_equal(true))) return Changed();
  return cast;
}

arrow::Result<ArrayPtr> Parse(const arrow::Array& texts, const TypePtr& type) {
  ARROW_ASSIGN_OR_RAISE(auto parsed,
                        ParseValues(static_cast<const arrow::StringArray&>(texts), type));
  if (parsed->null_count() != texts.null_count()) return Changed();
  return parsed;
}

// A float stands for the shortest decimal that reads back as it: 0.1, not 0.1000000000000000055.
arrow::Result<ArrayPtr> ThroughText(const arrow::Array& values, const TypePtr& type) {
  ARROW_ASSIGN_OR_RAISE(const auto texts, FormatValues(values));
  return Parse(*texts, type);
}

arrow::Result<ArrayPtr> CastNumbers(ArrayPtr values, const TypePtr& type) {
  const Type::type from = values->type_id();
  const Type::type to = type->id();
  if ((from == Type::BOOL && arrow::is_decimal(to)) ||
      (arrow::is_decimal(from) && to == Type::BOOL)) {
    ARROW_ASSIGN_OR_RAISE(values, CastNumbers(values, arrow::int8()));
    return CastNumbers(values, type);
  }
  if ((arrow::is_floating(from) && arrow::is_decimal(to)) ||
      (arrow::is_decimal(from) && arrow::is_floating(to))) {
    return ThroughText(*values, type);
  }
  if (const auto wide = Widen(values->type(), type); wide && wide->Equals(*type)) {
    return arrow::compute::Cast(*values, type);
  }
  if (arrow::is_integer(from) && arrow::is_decimal(to)) {
    // Arrow wants room for the integer type's largest value, whatever the values are.
    ARROW_ASSIGN_OR_RAISE(values, arrow::compute::Cast(*values, arrow::decimal128(20, 0)));
  }
  auto cast = ThereAndBack(values, type);
  return !cast.ok() && arrow::is_floating(to) ? ThroughText(*values, type) : cast;
}

TypePtr WithoutZone(const TypePtr& type) {
  if (type->id() != Type::TIMESTAMP) return type;
  return arrow::timestamp(static_cast<const arrow::TimestampType&>(*type).unit());
}

// A time without a zone is taken as UTC, in both directions.
arrow::Result<ArrayPtr> CastInstants(const ArrayPtr& values, const TypePtr& type) {
  ARROW_ASSIGN_OR_RAISE(const auto zoneless, values->View(WithoutZone(values->type())));
  ARROW_ASSIGN_OR_RAISE(const auto cast, ThereAndBack(zoneless, WithoutZone(type)));
  return cast->View(type);
}

arrow::Result<ArrayPtr> AsDuration(const ArrayPtr& values) {
  if (values->type_id() == Type::DURATION) return values;
  if (arrow::is_time(values->type_id())) {
    constexpr auto kNano = arrow::TimeUnit::NANO;
    ARROW_ASSIGN_OR_RAISE(const auto fine, ThereAndBack(values, arrow::time64(kNano)));
    return fine->View(arrow::duration(kNano));
  }
  arrow::DurationBuilder builder(arrow::duration(arrow::TimeUnit::NANO),
                                 arrow::default_memory_pool());
  for (const auto interval : static_cast<const arrow::MonthDayNanoIntervalArray&>(*values)) {
    // Months and days have no fixed length.
    if (interval && (interval->months != 0 || interval->days != 0)) return Changed();
    ARROW_RETURN_NOT_OK(interval ? builder.Append(interval->nanoseconds) : builder.AppendNull());
  }
  return builder.Finish();
}

arrow::Result<ArrayPtr> CastSpans(const ArrayPtr& values, const TypePtr& type) {
  if (arrow::is_time(values->type_id()) && arrow::is_time(type->id())) {
    return ThereAndBack(values, type);
  }
  ARROW_ASSIGN_OR_RAISE(auto spans, AsDuration(values));
  if (type->id() == Type::DURATION) return ThereAndBack(spans, type);
  ARROW_ASSIGN_OR_RAISE(spans, ThereAndBack(spans, arrow::duration(arrow::TimeUnit::NANO)));
  if (arrow::is_time(type->id())) {
    ARROW_ASSIGN_OR_RAISE(const auto times, spans->View(arrow::time64(arrow::TimeUnit::NANO)));
    ARROW_RETURN_NOT_OK(times->ValidateFull());  // Within one day.
    return ThereAndBack(times, type);
  }
  arrow::MonthDayNanoIntervalBuilder builder;
  for (const auto span : static_cast<const arrow::DurationArray&>(*spans)) {
    ARROW_RETURN_NOT_OK(span ? builder.Append({0, 0, *span}) : builder.AppendNull());
  }
  return builder.Finish();
}

// From the two older kinds of interval.
arrow::Result<ArrayPtr> AsInterval(const arrow::Array& values) {
  arrow::MonthDayNanoIntervalBuilder builder;
  for (int64_t row = 0; row < values.length(); ++row) {
    arrow::MonthDayNanoIntervalType::MonthDayNanos interval{};
    if (values.type_id() == Type::INTERVAL_MONTHS) {
      interval.months = static_cast<const arrow::MonthIntervalArray&>(values).Value(row);
    } else {
      const auto [days, milliseconds] =
          static_cast<const arrow::DayTimeIntervalArray&>(values).Value(row);
      interval = {0, days, milliseconds * int64_t{1'000'000}};
    }
    ARROW_RETURN_NOT_OK(values.IsValid(row) ? builder.Append(interval) : builder.AppendNull());
  }
  return builder.Finish();
}

const ArrayPtr& StorageOf(const arrow::Array& values) {
  return static_cast<const arrow::ExtensionArray&>(values).storage();
}

}  // namespace

arrow::Result<ArrayPtr> CastFlat(const ArrayPtr& values, const TypePtr& type) {
  const arrow::DataType& from = *values->type();
  if (from.Equals(*type)) return values;
  if (from.id() == Type::INTERVAL_MONTHS || from.id() == Type::INTERVAL_DAY_TIME) {
    ARROW_ASSIGN_OR_RAISE(const auto intervals, AsInterval(*values));
    return CastFlat(intervals, type);
  }
  const Family source = FamilyOf(from);
  const Family target = FamilyOf(*type);

  if (IsJson(from) || (IsUuid(from) && target == Family::kBytes)) {
    return CastFlat(StorageOf(*values), type);
  }
  if (source == Family::kBytes && IsUuid(*type)) {
    ARROW_ASSIGN_OR_RAISE(const auto bytes, CastFlat(values, arrow::fixed_size_binary(16)));
    return arrow::ExtensionType::WrapArray(type, bytes);
  }
  // Text and binary are the same bytes, which must be UTF-8 to become text.
  if ((source == Family::kBytes || IsText(from)) && (target == Family::kBytes || IsText(*type))) {
    return arrow::compute::Cast(*values, type);
  }
  if (IsText(*type)) return FormatValues(*values);
  if (IsText(from)) return Parse(*values, type);
  if (IsJson(*type) && source == Family::kNumber) return ThroughText(*values, type);
  if (IsJson(*type) && source == Family::kBytes) {
    ARROW_ASSIGN_OR_RAISE(const auto texts, CastFlat(values, arrow::utf8()));
    return Parse(*texts, type);
  }
  if (source == target) {
    if (source == Family::kNumber) return CastNumbers(values, type);
    if (source == Family::kInstant) return CastInstants(values, type);
    if (source == Family::kSpan) return CastSpans(values, type);
  }
  return arrow::Status::NotImplemented("no such cast");
}

}  // namespace bowshot
