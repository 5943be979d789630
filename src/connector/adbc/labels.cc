#include "connector/adbc/labels.h"

#include <algorithm>
#include <optional>

#include <arrow/extension/opaque.h>
#include <arrow/type.h>

#include "connector/adbc/nested.h"
#include "core/strings.h"
#include "core/types.h"

namespace bowshot::adbc {
namespace {

constexpr std::string_view kTypeKeys[] = {"POSTGRESQL:type", "ADBC:postgresql:typname",
                                          "ARROW:FLIGHT:SQL:TYPE_NAME"};

std::string OpaqueName(const arrow::DataType& type) {
  const auto* opaque = dynamic_cast<const arrow::extension::OpaqueType*>(&type);
  return opaque != nullptr ? std::string(opaque->type_name()) : "";
}

TypePtr Labelled(const TypePtr& type, const std::string& label) {
  const TypePtr plain = PlainType(type);
  const std::string name = Lower(label);
  if (IsText(*plain) && (name == "json" || name == "jsonb")) return JsonType();
  const bool holds_uuid = IsText(*plain) || plain->id() == arrow::Type::BINARY ||
                          plain->Equals(*arrow::fixed_size_binary(16));
  return holds_uuid && name == "uuid" ? UuidType() : plain;
}

// Postgres packs the precision and an 11-bit signed scale into the modifier, after adding 4.
TypePtr DeclaredNumeric(const arrow::Field& field) {
  const int64_t packed =
      ParseInteger(Label(field, "POSTGRESQL:typmod").value_or("")).value_or(0) - 4;
  if (packed < 0 || packed > INT32_MAX) return nullptr;
  const int scale = static_cast<int>((packed & 0x7ff) ^ 0x400) - 0x400;
  const int whole_digits = std::max(static_cast<int>(packed >> 16) - scale, 0);
  return DecimalType(whole_digits + std::max(scale, 0), std::max(scale, 0));
}

bool IsNumericText(const arrow::Field& field) {
  return EqualIgnoringCase(TypeLabel(field), "numeric") && IsText(*PlainType(field.type()));
}

}  // namespace

std::string TypeLabel(const arrow::Field& field) {
  for (const std::string_view key : kTypeKeys) {
    if (auto label = Label(field, key)) return *std::move(label);
  }
  return OpaqueName(*field.type());
}

TypePtr MeantType(const arrow::Field& field) {
  if (IsNumericText(field)) {
    const TypePtr declared = DeclaredNumeric(field);
    return declared != nullptr ? declared : arrow::utf8();
  }
  return MapLeaves(Labelled(field.type(), TypeLabel(field)),
                   [](const TypePtr& leaf) { return leaf; });
}

bool IsUnsizedNumeric(const arrow::Field& field) {
  return IsNumericText(field) && DeclaredNumeric(field) == nullptr;
}

}  // namespace bowshot::adbc
