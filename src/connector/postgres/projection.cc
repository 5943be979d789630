#include "connector/postgres/projection.h"

#include <algorithm>

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "connector/postgres/dialect.h"
#include "core/strings.h"
#include "core/types.h"

namespace bowshot::postgres {
namespace {

using Kind = Type::Kind;

// An expression, and the type of its values.
struct Typed {
  std::string expression;
  Type type;
};

Type Text() { return {.kind = Kind::kText, .oid = kTextOid}; }

bool IsDecodable(const Type& type) {
  return type.kind != Kind::kOther &&
         std::ranges::all_of(type.members, IsDecodable, &Type::Member::type);
}

bool IsNumber(const Type& type) {
  constexpr Kind kNumbers[] = {Kind::kInt16,   Kind::kInt32,   Kind::kInt64,  Kind::kOid,
                               Kind::kFloat32, Kind::kFloat64, Kind::kNumeric};
  return std::ranges::count(kNumbers, type.kind) > 0;
}

// IS NULL would also hold for a composite whose fields are all NULL.
std::string UnlessNull(const std::string& value, const std::string& result) {
  return "CASE WHEN num_nulls(" + value + ") = 0 THEN " + result + " END";
}

Typed AsText(const Typed& value) {
  if (value.type.kind == Kind::kText) return value;
  // The cast of an inet adds a netmask that the server does not print.
  if (value.type.oid == kInetOid) {
    return {UnlessNull(value.expression, "concat(" + value.expression + ")"), Text()};
  }
  return {value.expression + "::text", Text()};
}

// Has the server send as text those parts of a value that only it understands.
Typed Decodable(const Typed& value) {
  if (IsDecodable(value.type)) return value;
  if (value.type.members.empty() || !value.type.binary) return AsText(value);

  Type type = value.type;
  if (type.kind == Kind::kArray) {
    const char* cast = type.element().oid == kInetOid ? "::text::text[]" : "::text[]";
    type.members.front().type = Text();
    return {value.expression + cast, type};
  }
  std::vector<std::string> fields;
  for (auto& member : type.members) {
    Typed field = Decodable({"(" + value.expression + ")." + Quote(member.name), member.type});
    fields.push_back(std::move(field.expression));
    member.type = std::move(field.type);
  }
  return {UnlessNull(value.expression, "ROW(" + Join(fields, ", ") + ")"), type};
}

// Whether the target's column will have this very type, or one that is only less bounded.
bool StaysTheSame(const Attribute& attribute, const ReadRequest& request) {
  const auto existing = FindColumn(request.existing, attribute.name);
  if (!existing) return true;
  const arrow::Field& column = *request.existing[*existing];
  const Type& type = attribute.type;
  if (!IsPortable(type)) return Label(column, kSourceTypeKey) == type.name;
  return PlainTypeName(column) == type.base_name || PlainTypeName(column) == type.bare_name;
}

}  // namespace

Projection Project(const Attribute& attribute, const ReadRequest& request, bool may_be_native) {
  const Type& type = attribute.type;
  Typed value{Quote(attribute.name), type};
  const auto declared = FindColumn(request.declared, attribute.name);
  const auto instead = request.TypeInsteadOfGuess(attribute.name);
  const bool open = HasOpenNumeric(type);

  // Between two Postgres databases, what decoding could refuse or reformat goes as it is: in its
  // own encoding if that means the same everywhere, and else as text.
  const bool untouched = may_be_native && request.native == kDialectName && !declared &&
                         (CanMisfit(type) || !IsDecodable(type)) &&
                         StaysTheSame(attribute, request);
  const bool native = untouched && IsPortable(type);
  // The engine has to see that an update key, which is never native, is a number.
  const bool counts = !may_be_native && declared && IsNumber(type);
  const bool wants_text =
      !counts && instead && IsText(*instead) && (declared || type.kind == Kind::kNumeric);
  if (!native) value = untouched || wants_text ? AsText(value) : Decodable(value);

  // A decimal that the user declares takes the place of the guess.
  const bool given = open && type.kind == Kind::kNumeric && instead && is_decimal(instead->id());
  const auto as =
      native ? arrow::binary() : ArrowType(value.type, given ? instead : DecimalType(38, 0));
  auto field = WithTypeLabels(arrow::field(attribute.name, as, !attribute.not_null), type);
  if (native) field = WithLabel(field, kNativeKey, type.bare_name);
  if (declared && instead->Equals(as)) {
    // No cast will follow to drop the labels, and a new column must not get the source's type.
    field = WithLabel(field->RemoveMetadata(), kSourceTypeKey, type.name);
  }

  const std::string name = Quote(attribute.name);
  const bool guessed = !native && !given && HasOpenNumeric(value.type);
  return {value.expression == name ? name : value.expression + " AS " + name,
          {.field = field, .type = value.type, .guessed = guessed}};
}

Projection ProjectAs(const Attribute& attribute, const arrow::Field& wanted) {
  Typed value{Quote(attribute.name), attribute.type};
  const bool native = Label(wanted, kNativeKey).has_value();
  if (!native) value = IsText(*wanted.type()) ? AsText(value) : Decodable(value);
  const auto open_numeric = is_decimal(wanted.type()->id()) ? wanted.type() : arrow::utf8();
  const auto as = native ? arrow::binary() : ArrowType(value.type, open_numeric);
  return {value.expression, {.field = arrow::field(wanted.name(), as), .type = value.type}};
}

void Retype(ReadColumn& column, const std::shared_ptr<arrow::DataType>& open_numeric) {
  column.field = column.field->WithType(ArrowType(column.type, open_numeric));
}

}  // namespace bowshot::postgres
