#include "connector/sqlite/dialect.h"

#include <array>
#include <cmath>
#include <string>

#include <arrow/array.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/string.h>

#include "connector/sqlite/encode.h"
#include "connector/sqlite/types.h"
#include "core/strings.h"
#include "core/text/print.h"
#include "core/types.h"

namespace bowshot::sqlite {
namespace {

// Timestamps are text, with a space or a T, any number of decimals and perhaps a zone. This makes
// one form of them. What is no timestamp sorts last, so that it is read and not passed over.
constexpr std::string_view kInstant =
    "printf('%s%.9f', coalesce(datetime({x}), datetime({x} || ':00'), "
    "datetime(substr({x}, 1, length({x}) - 2) || ':' || substr({x}, -2)), '~'), "
    "iif(substr({x}, 20, 1) = '.', '0' || substr({x}, 20), 0))";

// Decimals of one scale, as text: longer is greater. Negative ones sort as doubles, before text.
constexpr std::string_view kLongDecimal =
    "iif({x} LIKE '-%', {x} + 0, printf('%03d%s', instr({x} || '.', '.'), {x}))";

std::string LiteralOf(const Value& value) {
  std::array<char, text::kMaxPrinted> digits{};
  switch (value.kind) {
    case Kind::kInteger:
      return std::to_string(value.integer);
    case Kind::kReal:
      if (std::isinf(value.real)) return value.real > 0 ? "9e999" : "-9e999";
      return {digits.data(), text::PrintFloat(value.real, digits.data())};
    case Kind::kText:
      if (value.view().find('\0') == std::string_view::npos) return Quote(value.view(), '\'');
      return "CAST(X'" + arrow::HexEncode(value.view()) + "' AS TEXT)";
    case Kind::kBlob:
      return "X'" + arrow::HexEncode(value.view()) + "'";
    default:
      return "NULL";
  }
}

arrow::Result<sql::Literals> WriteLiterals(const arrow::Array& values, const arrow::Field& field) {
  Encoded encoded;
  ARROW_RETURN_NOT_OK(Encode(values, field, encoded));
  sql::Literals literals;
  literals.reserve(encoded.values.size());
  for (const Value& value : encoded.values) literals.push_back(LiteralOf(value));
  return literals;
}

std::string Ordered(const std::string& expression, const arrow::Field& field) {
  const arrow::Type::type id = field.type()->id();
  const bool stored_as_text = AffinityOf(field) == Affinity::kText;
  if (id == arrow::Type::TIMESTAMP || id == arrow::Type::DATE32) {
    return sql::Fill(kInstant, {{"x", expression}});
  }
  if (arrow::is_decimal(id) && stored_as_text) return sql::Fill(kLongDecimal, {{"x", expression}});
  if (!IsText(*field.type())) return expression;
  return (stored_as_text ? expression : "CAST(" + expression + " AS TEXT)") + " COLLATE BINARY";
}

std::string Exact(const std::string& expression, const sql::Column& /*column*/) {
  return expression + " COLLATE BINARY";
}

}  // namespace

sql::Dialect SqliteDialect() {
  return {.name = kDialect,
          .case_blind = true,
          .new_column = NewColumn,
          .adapt = Adapt,
          .literals = WriteLiterals,
          .ordered = Ordered,
          .exact = Exact,
          .distinct = "{a} IS NOT {b}",
          .single_writer = true,
          .create_schema = "",
          .scratch_schema = "temp",
          .truncate = "",
          .create_index = "CREATE INDEX {index} ON {name} ({columns})",
          .update_form = sql::Dialect::UpdateForm::kFrom,
          .list_tables =
              "SELECT schema, name, type FROM pragma_table_list WHERE schema = 'main' AND type <> "
              "'shadow' AND name NOT GLOB 'sqlite_*'",
          .list_indexes =
              "SELECT i.name, i.\"unique\", c.name FROM pragma_index_list({name}, {schema}) i, "
              "pragma_index_info(i.name, {schema}) c WHERE NOT i.partial ORDER BY c.seqno",
          .add_index = "CREATE {unique}INDEX {index} ON {name} ({columns})"};
}

}  // namespace bowshot::sqlite
