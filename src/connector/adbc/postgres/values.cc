#include "connector/adbc/postgres/values.h"

#include <optional>
#include <string>
#include <vector>

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/record_batch.h>

#include "connector/postgres/codec/encoder.h"
#include "connector/postgres/codec/wire.h"
#include "core/error.h"
#include "core/strings.h"
#include "core/text/convert.h"
#include "core/types.h"

namespace bowshot::adbc {
namespace {

using Kind = postgres::Type::Kind;
using Texts = std::vector<std::optional<std::string>>;

// Postgres has no year 0 and no negative years: ISO's -0043 is its 0044 BC.
std::string WithEra(std::string_view text) {
  const size_t dash = text.find('-', 1);
  const int64_t year = ParseInteger(text.substr(0, dash)).value_or(1);
  if (year > 0) return std::string(text);
  const std::string digits = std::to_string(1 - year);
  return std::string(4 - std::min<size_t>(digits.size(), 4), '0') + digits +
         std::string(text.substr(dash)) + " BC";
}

// Writes a member of an array or a composite.
std::string Member(const std::string& text) {
  std::string member = "\"";
  for (const char c : text) member.append(c == '"' || c == '\\' ? "\\" : "").append(1, c);
  return member + "\"";
}

arrow::Result<Texts> TextsOf(const arrow::Array& values);

arrow::Result<Texts> ArrayTexts(const arrow::ListArray& lists) {
  Texts texts(lists.length());
  for (int64_t row = 0; row < lists.length(); ++row) {
    if (lists.IsNull(row)) continue;
    ARROW_ASSIGN_OR_RAISE(const Texts items, TextsOf(*lists.value_slice(row)));
    std::vector<std::string> members;
    for (const auto& item : items) members.push_back(item ? Member(*item) : "NULL");
    texts[row] = "{" + Join(members, ",") + "}";
  }
  return texts;
}

arrow::Result<Texts> CompositeTexts(const arrow::StructArray& structs) {
  std::vector<Texts> fields;
  for (const auto& field : structs.fields()) {
    ARROW_ASSIGN_OR_RAISE(fields.emplace_back(), TextsOf(*field));
  }
  Texts texts(structs.length());
  for (int64_t row = 0; row < structs.length(); ++row) {
    std::vector<std::string> members;
    members.reserve(fields.size());
    for (const Texts& field : fields) members.push_back(field[row] ? Member(*field[row]) : "");
    if (structs.IsValid(row)) texts[row] = "(" + Join(members, ",") + ")";
  }
  return texts;
}

arrow::Result<Texts> TextsOf(const arrow::Array& values) {
  const arrow::Type::type id = values.type_id();
  if (id == arrow::Type::LIST) return ArrayTexts(static_cast<const arrow::ListArray&>(values));
  if (id == arrow::Type::STRUCT)
    return CompositeTexts(static_cast<const arrow::StructArray&>(values));
  const bool dated = id == arrow::Type::DATE32 || id == arrow::Type::TIMESTAMP;
  ARROW_ASSIGN_OR_RAISE(const auto formatted, FormatValues(values));
  Texts texts;
  for (const auto text : static_cast<const arrow::StringArray&>(*formatted)) {
    texts.emplace_back();
    if (text) texts.back() = dated ? WithEra(*text) : std::string(*text);
  }
  return texts;
}

}  // namespace

arrow::Result<sql::Literals> PostgresLiterals(const arrow::Array& values,
                                              const arrow::Field& field) {
  ARROW_ASSIGN_OR_RAISE(const Texts texts, TextsOf(values));
  sql::Literals literals;
  for (const auto& text : texts) {
    if (text && text->find('\0') != std::string::npos) {
      return Refusal(field.name(), *text, "holds a NUL character, which Postgres cannot store", "");
    }
    literals.push_back(text ? Quote(*text, '\'') : "NULL");
  }
  return literals;
}

bool NeedsServerToParse(const arrow::DataType& values, const postgres::Type& type) {
  if (IsText(values)) return type.kind != Kind::kText;
  for (int i = 0; i < values.num_fields() && i < std::ssize(type.members); ++i) {
    if (NeedsServerToParse(*values.field(i)->type(), type.members[i].type)) return true;
  }
  return false;
}

arrow::Result<std::shared_ptr<arrow::Array>> EncodeForPostgres(
    const std::shared_ptr<arrow::Array>& values, const std::shared_ptr<arrow::Field>& field,
    const postgres::Type& type) {
  const postgres::WriteColumn columns[] = {{field, type}};
  const postgres::EncodeOptions options{
      .parse = [](const arrow::StringArray& texts, const postgres::Type& /*type*/,
                  std::string_view /*column*/) -> arrow::Result<std::shared_ptr<arrow::Array>> {
        arrow::BinaryBuilder nothing;
        ARROW_RETURN_NOT_OK(nothing.AppendEmptyValues(texts.length()));
        return nothing.Finish();
      }};
  ARROW_ASSIGN_OR_RAISE(auto encoder, postgres::BatchEncoder::Make(columns, options));
  ARROW_RETURN_NOT_OK(
      encoder.Bind(*arrow::RecordBatch::Make(arrow::schema({field}), values->length(), {values})));

  arrow::BinaryBuilder encoded;
  for (auto tuples = postgres::Cursor::Over(encoder.Encode(0, values->length()));
       tuples.left() > 0;) {
    tuples.position += sizeof(int16_t);
    std::string_view value;
    tuples.Take(value);
    ARROW_RETURN_NOT_OK(value.data() != nullptr ? encoded.Append(value) : encoded.AppendNull());
  }
  return encoded.Finish();
}

}  // namespace bowshot::adbc
