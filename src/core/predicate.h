#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/key_range.h"

namespace bowshot {

// What is known of one column in some part of a source: a partition or a row group.
struct ColumnBounds {
  // No value lies outside these, NaN aside. Null when unknown.
  std::shared_ptr<arrow::Scalar> min;
  std::shared_ptr<arrow::Scalar> max;
  bool may_have_nulls = true;
  bool may_have_values = true;
};

// A `--where` condition for sources that have no SQL of their own: comparisons of a column with a
// literal or a column, IN, BETWEEN, LIKE and IS NULL, under AND, OR and NOT, with SQL's rules
// for NULL. Immutable.
class Predicate {
 public:
  // Is given a column's name as the condition spells it, to be matched with FindColumn().
  using BoundsLookup = std::function<std::optional<ColumnBounds>(std::string_view column)>;

  static arrow::Result<std::shared_ptr<const Predicate>> Parse(std::string_view text);
  static std::shared_ptr<const Predicate> Of(const KeyRange& range);

  virtual ~Predicate() = default;

  // Appends the name of each column that the condition reads.
  virtual void ListColumns(std::vector<std::string>& names) const = 0;

  // False only when no row within the bounds can satisfy the condition.
  virtual bool MayMatch(const BoundsLookup& bounds) const = 0;

  // Returns true, false or NULL for each row.
  virtual arrow::Result<std::shared_ptr<arrow::Array>> Evaluate(
      const arrow::RecordBatch& batch) const = 0;
};

}  // namespace bowshot
