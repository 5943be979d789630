#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "bowshot/job.h"
#include "core/key_range.h"
#include "core/source.h"
#include "sql/dialect.h"

namespace bowshot::sql {

// A SELECT, in parts that are SQL already. A source copies it for each split and adds a condition.
struct Select {
  std::string from;                     // A quoted table, or a query in parentheses.
  std::string query;                    // The user's own, if any, without its closing semicolon.
  std::vector<std::string> columns;     // Empty for all.
  std::vector<std::string> conditions;  // All must hold.
  std::string order_by;
  std::optional<int64_t> limit;

  // Takes the query, or else `table`, and `where` and `limit`.
  static Select Of(const Dialect& dialect, const ReadRequest& request, const TableName& table);

  // Adds the key range; and with a limit, orders by the job's update key, so that the earliest
  // rows are taken. `fields` are the source's columns.
  arrow::Status Restrict(const Dialect& dialect, const arrow::FieldVector& fields,
                         const std::optional<KeyRange>& range, const Job& job);

  // A query to which nothing was added is returned as it was written.
  std::string ToSql(const Dialect& dialect) const;
};

// Puts a user's SQL in parentheses that a comment at its end cannot swallow.
std::string Enclose(const std::string& text);

// Returns the positions in `fields` of ReadRequest::columns, or of all if that is empty.
arrow::Result<std::vector<int>> PickColumns(const arrow::FieldVector& fields,
                                            const ReadRequest& request);

// Marks the columns of `key` with kPrimaryKeyKey, provided that all of them are among `fields`.
void LabelPrimaryKey(const std::vector<std::string>& key, arrow::FieldVector& fields);

// Returns the condition that `column`, an expression of the type of `field`, lies in `range`.
arrow::Result<std::string> InRange(const Dialect& dialect, const std::string& column,
                                   const arrow::Field& field, const KeyRange& range);

}  // namespace bowshot::sql
