#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include <arrow/type_fwd.h>

#include "core/predicate.h"

// The parts that a Predicate is built of. There is no NOT: it is folded into the leaves, which
// keeps pruning simple.
namespace bowshot::condition {

using Ptr = std::shared_ptr<const Predicate>;

enum class Operator { kEqual, kNotEqual, kLess, kLessEqual, kGreater, kGreaterEqual };

struct Column {
  std::string name;
};

// Takes its type from the column that it is compared with.
struct Literal {
  std::string text;
  bool quoted = false;
};

using Operand = std::variant<Column, Literal, std::shared_ptr<arrow::Scalar>>;

// NaN equals itself and is greater than any number, as in PostgreSQL and DuckDB.
Ptr Compare(Column left, Operator op, Operand right);
Ptr Like(Column column, std::string pattern, bool ignore_case, bool negated);
Ptr IsNull(Column column, bool negated);
Ptr AllOf(std::vector<Ptr> parts);
Ptr AnyOf(std::vector<Ptr> parts);

}  // namespace bowshot::condition
