#include "sql/insert.h"

#include <algorithm>
#include <string>
#include <vector>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

namespace bowshot::sql {
namespace {

// Returns `(1, 'a')` for each row.
arrow::Result<std::vector<std::string>> Tuples(const Dialect& dialect,
                                               const std::vector<Column>& columns,
                                               const arrow::RecordBatch& batch) {
  std::vector<std::string> tuples(batch.num_rows());
  for (int i = 0; i < batch.num_columns(); ++i) {
    ARROW_ASSIGN_OR_RAISE(const Literals literals,
                          dialect.literals(*batch.column(i), *columns[i].field));
    for (size_t row = 0; row < tuples.size(); ++row) {
      tuples[row].append(i == 0 ? "(" : ", ").append(literals[row]);
    }
  }
  for (std::string& tuple : tuples) tuple += ')';
  return tuples;
}

}  // namespace

std::string InsertInto(const Dialect& dialect, const TableName& table,
                       const std::vector<Column>& columns) {
  std::string insert = "INSERT INTO " + dialect.Quote(table) + " (" +
                       dialect.QuoteList(arrow::Schema(FieldsOf(columns)).field_names()) + ")";
  if (!dialect.override_identity.empty() && std::ranges::any_of(columns, &Column::identity)) {
    insert.append(" ").append(dialect.override_identity);
  }
  return insert;
}

arrow::Status InsertRows(Session& session, const Dialect& dialect, const LoadRequest& request,
                         BatchReader& rows) {
  const std::string head = InsertInto(dialect, request.table, request.columns) + " VALUES ";
  std::string statement;
  int64_t count = 0;
  const auto flush = [&] {
    return std::exchange(count, 0) == 0 ? arrow::Status::OK() : session.Execute(statement).status();
  };
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const auto batch, rows.Next());
    if (batch == nullptr) return flush();
    for (int64_t start = 0; start < batch->num_rows(); start += dialect.insert_rows) {
      ARROW_ASSIGN_OR_RAISE(const auto tuples, Tuples(dialect, request.columns,
                                                      *batch->Slice(start, dialect.insert_rows)));
      for (const std::string& tuple : tuples) {
        if (count == dialect.insert_rows ||
            std::ssize(statement) + std::ssize(tuple) > dialect.insert_bytes) {
          ARROW_RETURN_NOT_OK(flush());
        }
        (count++ == 0 ? statement.assign(head) : statement.append(", ")).append(tuple);
      }
    }
  }
}

}  // namespace bowshot::sql
