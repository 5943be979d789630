#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include <arrow/type_fwd.h>

#include "connector/postgres/codec/type.h"
#include "sql/dialect.h"

namespace bowshot::postgres {

class SystemCatalog;

inline constexpr std::string_view kDialectName = "postgres";

// A key of field metadata: the built-in type that stands in for a domain, an enum or an
// extension's type in a database that lacks it.
inline constexpr std::string_view kPlainTypeKey = "bowshot.postgres.plain_type";

// Adds kDialectKey, kSourceTypeKey and, for a type that is not built in, kPlainTypeKey.
std::shared_ptr<arrow::Field> WithTypeLabels(const std::shared_ptr<arrow::Field>& field,
                                             const Type& type);

// Returns the built-in type of a field of WithTypeLabels(), or an empty string for another.
std::string PlainTypeName(const arrow::Field& field);

// See sql::Column::max_length.
int64_t MaxLength(const Type& type);

// The dialect for reading, which cannot choose the types of columns.
const sql::Dialect& ReadDialect();

// The dialect for loading. `catalog` returns that of an idle connection to the target.
sql::Dialect LoadDialect(const std::function<SystemCatalog&()>& catalog);

}  // namespace bowshot::postgres
