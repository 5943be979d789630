#include "sql/dialect.h"

#include <algorithm>

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/string.h>

#include "core/error.h"
#include "core/strings.h"
#include "core/text/convert.h"

namespace bowshot::sql {
namespace {

template <typename ArrayType>
Literals BinaryLiterals(const ArrayType& values) {
  Literals literals(values.length(), "NULL");
  for (int64_t row = 0; row < values.length(); ++row) {
    if (values.IsValid(row)) literals[row] = "X'" + arrow::HexEncode(values.GetView(row)) + "'";
  }
  return literals;
}

}  // namespace

arrow::Result<Literals> StandardLiterals(const arrow::Array& values, const arrow::Field& field) {
  const arrow::Type::type id = values.type_id();
  if (id == arrow::Type::BINARY) {
    return BinaryLiterals(static_cast<const arrow::BinaryArray&>(values));
  }
  if (id == arrow::Type::FIXED_SIZE_BINARY) {
    return BinaryLiterals(static_cast<const arrow::FixedSizeBinaryArray&>(values));
  }
  const bool bare = id == arrow::Type::BOOL || arrow::is_integer(id) || arrow::is_decimal(id);
  ARROW_ASSIGN_OR_RAISE(const auto formatted, FormatValues(values));
  const auto& texts = static_cast<const arrow::StringArray&>(*formatted);
  Literals literals(values.length(), "NULL");
  for (int64_t row = 0; row < texts.length(); ++row) {
    if (texts.IsNull(row)) continue;
    const std::string_view text = texts.GetView(row);
    if (text.find('\0') != std::string_view::npos) {
      return Refusal(field.name(), text, "holds a NUL character, which a statement cannot carry",
                     "Load the column as binary with --columns.");
    }
    literals[row] = bare ? std::string(text) : Quote(text, '\'');
  }
  return literals;
}

std::string Dialect::Quote(std::string_view identifier) const {
  return bowshot::Quote(identifier, quote);
}

std::string Dialect::Quote(const TableName& table) const {
  return (table.catalog.empty() ? "" : Quote(table.catalog) + ".") +
         (table.schema.empty() ? "" : Quote(table.schema) + ".") + Quote(table.name);
}

std::string Dialect::QuoteList(std::span<const std::string> identifiers) const {
  std::string list;
  for (const std::string& identifier : identifiers) {
    list += (list.empty() ? "" : ", ") + Quote(identifier);
  }
  return list;
}

arrow::Result<std::string> Dialect::Literal(const arrow::Scalar& value,
                                            const arrow::Field& field) const {
  ARROW_ASSIGN_OR_RAISE(const auto array, arrow::MakeArrayFromScalar(value, 1));
  ARROW_ASSIGN_OR_RAISE(Literals written, literals(*array, field));
  return std::move(written.front());
}

std::string Dialect::Ordered(const std::string& expression, const arrow::Field& field) const {
  return ordered != nullptr ? ordered(expression, field) : expression;
}

std::string Dialect::Exact(const std::string& expression, const Column& column) const {
  return exact != nullptr ? exact(expression, column) : expression;
}

std::string Fill(std::string_view pattern,
                 std::initializer_list<std::pair<std::string_view, std::string_view>> values) {
  std::string filled;
  for (size_t open = 0; (open = pattern.find('{')) != std::string_view::npos;) {
    filled += pattern.substr(0, open);
    pattern.remove_prefix(open + 1);
    const std::string_view name = pattern.substr(0, pattern.find('}'));
    const auto* value =
        std::ranges::find_if(values, [&](const auto& pair) { return pair.first == name; });
    if (value == values.end() || name.size() == pattern.size()) {
      filled += '{';
    } else {
      filled += value->second;
      pattern.remove_prefix(name.size() + 1);
    }
  }
  return filled += pattern;
}

}  // namespace bowshot::sql
