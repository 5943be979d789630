#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "sql/dialect.h"

namespace bowshot::adbc::duckdb {

struct ParsedType {
  std::shared_ptr<arrow::DataType> holds;  // Text for a type that Arrow does not have.
  // Made of the parsed parts alone, and so safe in a statement. Empty if the type is not known.
  std::string name;
};

// Reads a type's name as DuckDB prints it, such as "STRUCT(a DECIMAL(9,2)[])".
ParsedType ParseTypeName(std::string_view text);

// Returns the type in which DuckDB takes a PlainType(). A value may be too fine for it.
std::shared_ptr<arrow::DataType> Storable(const std::shared_ptr<arrow::DataType>& type);

// Returns the type in which values of a Storable() or parsed type cross the driver unharmed.
std::shared_ptr<arrow::DataType> Transported(const std::shared_ptr<arrow::DataType>& type);

// Returns DuckDB's name for a Transported() type.
std::string TypeName(const arrow::DataType& type);

// See sql::Dialect::literals.
arrow::Result<sql::Literals> Literals(const arrow::Array& values, const arrow::Field& field);

}  // namespace bowshot::adbc::duckdb
