#include "connector/mysql/value_checks.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <span>

#include <arrow/array.h>
#include <arrow/extension_type.h>

#include "connector/mysql/connection.h"
#include "core/error.h"
#include "core/strings.h"
#include "core/text/calendar.h"
#include "core/text/convert.h"
#include "core/text/parse.h"
#include "core/types.h"

namespace bowshot::mysql {
namespace {

constexpr int64_t kFirstDay = text::DaysOf({0, 1, 1});
constexpr int64_t kEndDay = text::DaysOf({10'000, 1, 1});
constexpr int64_t kLongestTime = 839 * 3600 - 1;  // Seconds.
constexpr std::string_view kAsText = "Load the column as text with --columns";

template <typename Array, typename Fits>
arrow::Status Require(const arrow::Array& values, const ResultColumn& column, const Fits& fits) {
  const auto& typed = static_cast<const Array&>(values);
  for (int64_t row = 0; row < typed.length(); ++row) {
    if (fits(typed.GetView(row)) || typed.IsNull(row)) continue;
    ARROW_ASSIGN_OR_RAISE(const auto shown, FormatValues(*values.Slice(row, 1)));
    const std::string_view text = static_cast<const arrow::StringArray&>(*shown).GetView(0);
    return Refusal(
        column.name, IsText(*values.type()) ? Quote(text, '\'') : text,
        "does not fit MySQL's " + column.type.ToSql(),
        IsText(*values.type()) ? "Give the target's column a type that holds it" : kAsText);
  }
  return arrow::Status::OK();
}

template <typename Array>
arrow::Status CheckFloats(const arrow::Array& values, const ResultColumn& column) {
  const bool rounds = column.type.sizes.size() == 2;  // FLOAT(M,D).
  const double scale = std::pow(10.0, column.type.size(1));
  return Require<Array>(values, column, [&](auto value) {
    using Float = decltype(value);
    return std::isfinite(value) &&
           (!rounds || static_cast<Float>(std::round(value * scale) / scale) == value);
  });
}

// `first` and `last` are in seconds. The server would round the digits that it does not keep.
template <typename Array>
arrow::Status CheckMoments(const arrow::Array& values, const ResultColumn& column, int64_t first,
                           int64_t last, bool with_last_fraction) {
  const int64_t units =
      text::UnitsPerSecond(static_cast<const typename Array::TypeClass&>(*values.type()).unit());
  int64_t step = units;
  for (int i = 0; i < column.type.size() && step > 1; ++i) step /= 10;
  const int64_t highest = last * units + (with_last_fraction ? units - 1 : 0);
  return Require<Array>(values, column, [&](int64_t value) {
    return value >= first * units && value <= highest && (step == 1 || value % step == 0);
  });
}

arrow::Status CheckTexts(const arrow::Array& values, const ResultColumn& column) {
  const ColumnType& type = column.type;
  if (type.name == "enum" && !type.members.empty()) {
    // The server would take 'A' for 'a', and '2' for the second member.
    const std::set<std::string_view> members(type.members.begin(), type.members.end());
    return Require<arrow::StringArray>(
        values, column, [&](std::string_view text) { return members.contains(text); });
  }
  if (type.name != "char") return arrow::Status::OK();
  // CHAR drops trailing spaces, which loses nothing only where they pad the value to its length.
  return Require<arrow::StringArray>(values, column, [&](std::string_view text) {
    const auto begins_character = [](char c) { return (c & 0xC0) != 0x80; };
    return !text.ends_with(' ') || std::ranges::count_if(text, begins_character) == type.size();
  });
}

bool SameNumber(std::string_view a, std::string_view b) {
  const auto first = text::Numeral::Scan(a);
  const auto second = text::Numeral::Scan(b);
  if (!first || !second) return false;
  const text::Numeral x = first->Trimmed();
  const text::Numeral y = second->Trimmed();
  const auto digits = [](const text::Numeral& n) {
    return std::string(n.whole).append(n.fraction);
  };
  return digits(x) == digits(y) && (x.digits() == 0 || x.scale() == y.scale());
}

// The server's parser is not correctly rounded, so only it can say which numbers survive.
arrow::Status CheckNumbers(std::span<const std::string> numbers, const ResultColumn& column,
                           Connection& connection) {
  ARROW_ASSIGN_OR_RAISE(const Rows rows, connection.Query("SELECT JSON_EXTRACT('[" +
                                                          Join(numbers, ",") + "]', '$')"));
  const std::string_view list = rows.at(0).at(0);
  const std::vector<std::string> stored = SplitList(list.substr(1, list.size() - 2));
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (SameNumber(numbers[i], stored.at(i))) continue;
    return Refusal(column.name, numbers[i],
                   "in a document would become " + stored[i] + " in MySQL's JSON", kAsText);
  }
  return arrow::Status::OK();
}

arrow::Status CheckDocuments(const arrow::Array& values, const ResultColumn& column,
                             Connection& connection) {
  const auto& texts = *static_cast<const arrow::ExtensionArray&>(values).storage();
  std::vector<std::string> numbers;
  for (const auto json : static_cast<const arrow::StringArray&>(texts)) {
    if (json) FindDoubtfulNumbers(*json, numbers);
  }
  constexpr size_t kAtOnce = 10'000;
  for (size_t at = 0; at < numbers.size(); at += kAtOnce) {
    const auto some = std::span(numbers).subspan(at, std::min(kAtOnce, numbers.size() - at));
    ARROW_RETURN_NOT_OK(CheckNumbers(some, column, connection));
  }
  return arrow::Status::OK();
}

}  // namespace

arrow::Status CheckValues(const arrow::Array& values, const ResultColumn& column,
                          Connection& connection) {
  switch (values.type_id()) {
    case arrow::Type::FLOAT:
      return CheckFloats<arrow::FloatArray>(values, column);
    case arrow::Type::DOUBLE:
      return CheckFloats<arrow::DoubleArray>(values, column);
    case arrow::Type::DATE32:
      return Require<arrow::Date32Array>(
          values, column, [](int32_t day) { return day >= kFirstDay && day < kEndDay; });
    case arrow::Type::TIMESTAMP:
      return CheckMoments<arrow::TimestampArray>(values, column, kFirstDay * text::kSecondsPerDay,
                                                 kEndDay * text::kSecondsPerDay - 1, true);
    case arrow::Type::DURATION:
      return CheckMoments<arrow::DurationArray>(values, column, -kLongestTime, kLongestTime, false);
    case arrow::Type::STRING:
      return CheckTexts(values, column);
    case arrow::Type::INT16:
      // The server would read 24 as 2024.
      return Require<arrow::Int16Array>(values, column, [&](int16_t year) {
        return column.type.family != Family::kYear || year == 0 || year > 1900;
      });
    default:
      return IsJson(*values.type()) ? CheckDocuments(values, column, connection)
                                    : arrow::Status::OK();
  }
}

void FindDoubtfulNumbers(std::string_view json, std::vector<std::string>& numbers) {
  for (size_t at = 0; at < json.size(); ++at) {
    if (json[at] == '"') {
      for (++at; at < json.size() && json[at] != '"'; ++at) at += json[at] == '\\' ? 1 : 0;
    } else if (json[at] == '-' || text::IsDigit(json[at])) {
      const size_t end = std::min(json.find_first_not_of("0123456789+-.eE", at), json.size());
      const std::string_view number = json.substr(at, end - at);
      // Up to 15 digits make an exact integer, divided by an exact power of ten.
      if (number.size() > 15 || number.find_first_of("eE") != std::string_view::npos) {
        numbers.emplace_back(number);
      }
      at = end - 1;
    }
  }
}

}  // namespace bowshot::mysql
