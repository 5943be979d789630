#include <limits>
#include <span>
#include <string>
#include <vector>

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/util/string.h>

#include "connector/adbc/duckdb/types.h"
#include "core/strings.h"
#include "core/text/convert.h"

namespace bowshot::adbc::duckdb {
namespace {

using arrow::Type;

std::string BlobLiteral(std::string_view bytes) {
  return "from_hex('" + arrow::HexEncode(bytes) + "')";
}

// Returns the literal of each row that is not NULL.
template <typename Write>
sql::Literals Each(const arrow::Array& values, const Write& write) {
  sql::Literals literals(values.length(), "NULL");
  for (int64_t row = 0; row < values.length(); ++row) {
    if (values.IsValid(row)) literals[row] = write(row);
  }
  return literals;
}

// Returns "infinity" or "-infinity" for the values that stand for them, or else nothing.
template <typename Integer>
std::string_view InfinityAt(const arrow::Array& values, int64_t row) {
  constexpr Integer kHighest = std::numeric_limits<Integer>::max();
  const Integer value = values.data()->GetValues<Integer>(1)[row];
  return value == kHighest ? "infinity" : value == -kHighest ? "-infinity" : "";
}

arrow::Result<sql::Literals> TextLiterals(const arrow::Array& values) {
  ARROW_ASSIGN_OR_RAISE(const auto texts, FormatValues(values));
  // Such a decimal may be for HUGEINT or for UHUGEINT, so the column is left to decide.
  const std::string cast =
      values.type_id() == Type::DECIMAL256 ? "" : "::" + TypeName(*values.type());
  return Each(values, [&](int64_t row) {
    std::string_view text = values.type_id() == Type::DATE32      ? InfinityAt<int32_t>(values, row)
                            : values.type_id() == Type::TIMESTAMP ? InfinityAt<int64_t>(values, row)
                                                                  : "";
    if (text.empty()) text = static_cast<const arrow::StringArray&>(*texts).GetView(row);
    const bool has_nul = text.find('\0') != std::string_view::npos;
    return (has_nul ? "decode(" + BlobLiteral(text) + ")" : Quote(text, '\'')) + cast;
  });
}

arrow::Result<sql::Literals> ListLiterals(const arrow::ListArray& lists,
                                          const arrow::Field& field) {
  const int32_t first = lists.value_offset(0);
  const auto entries = lists.values()->Slice(first, lists.value_offset(lists.length()) - first);
  const bool is_map = lists.type_id() == Type::MAP;
  ARROW_ASSIGN_OR_RAISE(const sql::Literals items, Literals(*entries, field));
  return Each(lists, [&](int64_t row) {
    const auto own =
        std::span(items).subspan(lists.value_offset(row) - first, lists.value_length(row));
    if (!is_map) return "[" + Join(own, ", ") + "]";
    return own.empty() ? "MAP {}" : "map_from_entries([" + Join(own, ", ") + "])";
  });
}

arrow::Result<sql::Literals> StructLiterals(const arrow::StructArray& structs,
                                            const arrow::Field& field) {
  std::vector<sql::Literals> members;
  for (const auto& member : structs.fields()) {
    ARROW_ASSIGN_OR_RAISE(members.emplace_back(), Literals(*member, field));
  }
  return Each(structs, [&](int64_t row) {
    std::vector<std::string> parts;
    parts.reserve(members.size());
    for (int i = 0; i < structs.num_fields(); ++i) {
      parts.push_back(Quote(structs.type()->field(i)->name(), '\'') + ": " + members[i][row]);
    }
    return "{" + Join(parts, ", ") + "}";
  });
}

}  // namespace

arrow::Result<sql::Literals> Literals(const arrow::Array& values, const arrow::Field& field) {
  if (values.length() == 0) return sql::Literals();
  switch (values.type_id()) {
    case Type::LIST:
    case Type::MAP:
      return ListLiterals(static_cast<const arrow::ListArray&>(values), field);
    case Type::STRUCT:
      return StructLiterals(static_cast<const arrow::StructArray&>(values), field);
    case Type::BINARY:
      return Each(values, [&](int64_t row) {
        return BlobLiteral(static_cast<const arrow::BinaryArray&>(values).GetView(row));
      });
    case Type::INTERVAL_MONTH_DAY_NANO:
      return Each(values, [&](int64_t row) {
        const auto span = static_cast<const arrow::MonthDayNanoIntervalArray&>(values).Value(row);
        return "'" + std::to_string(span.months) + " months " + std::to_string(span.days) +
               " days " + std::to_string(span.nanoseconds / 1000) + " microseconds'::INTERVAL";
      });
    default:
      return TextLiterals(values);
  }
}

}  // namespace bowshot::adbc::duckdb
