#include "sql/query.h"

#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/type.h>

#include "core/cast.h"

namespace bowshot::sql {
namespace {

arrow::Result<arrow::RecordBatchVector> Batches(Session& session, const std::string& select,
                                                const std::shared_ptr<arrow::Schema>& schema) {
  ARROW_ASSIGN_OR_RAISE(const auto reader, session.Query(select, schema));
  arrow::RecordBatchVector batches;
  while (true) {
    ARROW_ASSIGN_OR_RAISE(auto batch, reader->Next());
    if (batch == nullptr) return batches;
    if (batch->num_rows() > 0) batches.push_back(std::move(batch));
  }
}

}  // namespace

arrow::Result<std::shared_ptr<arrow::Scalar>> QueryValue(
    Session& session, const std::string& select, const std::shared_ptr<arrow::Field>& field) {
  ARROW_ASSIGN_OR_RAISE(const auto batches, Batches(session, select, arrow::schema({field})));
  if (batches.empty()) return nullptr;
  return batches.front()->column(0)->GetScalar(0);
}

arrow::Result<std::vector<std::vector<std::string>>> QueryTexts(Session& session,
                                                                const std::string& select,
                                                                int columns) {
  arrow::FieldVector fields(columns);
  for (int i = 0; i < columns; ++i) fields[i] = arrow::field(std::to_string(i), arrow::utf8());
  const auto schema = arrow::schema(std::move(fields));
  ARROW_ASSIGN_OR_RAISE(const auto batches, Batches(session, select, schema));
  std::vector<std::vector<std::string>> rows;
  for (const auto& batch : batches) {
    ARROW_ASSIGN_OR_RAISE(const auto texts, CastExactly(batch, schema));
    for (int64_t i = 0; i < texts->num_rows(); ++i) {
      auto& row = rows.emplace_back();
      for (const auto& column : texts->columns()) {
        row.emplace_back(
            column->IsNull(i) ? "" : static_cast<const arrow::StringArray&>(*column).GetView(i));
      }
    }
  }
  return rows;
}

}  // namespace bowshot::sql
