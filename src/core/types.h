#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace bowshot {

// Keys of field metadata. A cast to another type drops all but the primary key.
inline constexpr std::string_view kDialectKey = "bowshot.dialect";         // "postgres"
inline constexpr std::string_view kSourceTypeKey = "bowshot.source_type";  // "varchar(20)"
inline constexpr std::string_view kPrimaryKeyKey = "bowshot.primary_key";  // Position, from "1".
inline constexpr std::string_view kNativeKey = "bowshot.native";  // See ReadRequest::native.

std::optional<std::string> Label(const arrow::Field& field, std::string_view key);
std::shared_ptr<arrow::Field> WithLabel(const std::shared_ptr<arrow::Field>& field,
                                        std::string_view key, std::string_view value);

// The canonical extensions: arrow.json over utf8, and arrow.uuid.
const std::shared_ptr<arrow::DataType>& JsonType();
const std::shared_ptr<arrow::DataType>& UuidType();
bool IsJson(const arrow::DataType& type);
bool IsUuid(const arrow::DataType& type);

// Whether the type is utf8 in any layout. JSON is not.
bool IsText(const arrow::DataType& type);

// Returns decimal128, or decimal256 above 38 digits, or null above 76.
std::shared_ptr<arrow::DataType> DecimalType(int precision, int scale);

// Returns the form of a type that every sink knows, at every depth: no dictionary, run-end, view,
// large or fixed-size-list layout, no float16, date64, decimal32 or decimal64, and no extension
// but JSON and UUID.
std::shared_ptr<arrow::DataType> PlainType(const std::shared_ptr<arrow::DataType>& type);

// Returns the narrowest type that holds every value of both, or null if none does. Structs are
// united by field name. Text is never the answer unless both are text or JSON.
std::shared_ptr<arrow::DataType> Widen(const std::shared_ptr<arrow::DataType>& a,
                                       const std::shared_ptr<arrow::DataType>& b);

// Reads a type of `--columns`, such as "bigint" or "decimal(18,4)".
arrow::Result<std::shared_ptr<arrow::DataType>> ParseType(std::string_view name);

// Returns the index of the field with this name, or else of the only one that differs from it
// in letter case alone.
std::optional<int> FindColumn(const arrow::FieldVector& fields, std::string_view name);

// As FindColumn(), or a usage error that names `flag` and suggests a column.
arrow::Result<int> RequireColumn(const arrow::FieldVector& fields, std::string_view name,
                                 std::string_view flag);

}  // namespace bowshot
