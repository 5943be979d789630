#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "sql/table.h"

// Declared types. SQLite does not enforce them: they only choose a column's affinity, which is the
// kind of value that it converts others to.
namespace bowshot::sqlite {

inline constexpr std::string_view kDialect = "sqlite";

enum class Affinity { kInteger, kText, kNone, kReal, kNumeric };

// Of a field that DeclaredField() made.
Affinity AffinityOf(const arrow::Field& field);
bool IsNative(const arrow::Field& field);

// Returns the type that a declared type suggests, or null if it suggests none.
std::shared_ptr<arrow::DataType> SuggestedType(std::string_view declared);

// Returns a field of the suggested type, or else of text, labelled with the declared one.
std::shared_ptr<arrow::Field> DeclaredField(const std::string& name, std::string_view declared,
                                            bool nullable);

// Returns a declared type as CREATE TABLE takes it.
std::string TypeName(std::string_view declared);

// See sql::Dialect.
arrow::Result<sql::Column> NewColumn(const std::shared_ptr<arrow::Field>& field, bool key);
std::shared_ptr<arrow::Field> Adapt(const std::shared_ptr<arrow::Field>& offered,
                                    const sql::Column& existing);

}  // namespace bowshot::sqlite
