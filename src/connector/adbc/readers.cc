#include "connector/adbc/readers.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

namespace bowshot::adbc {

arrow::Result<std::shared_ptr<arrow::RecordBatch>> TransformedRows::Next() {
  ARROW_ASSIGN_OR_RAISE(const auto batch, rows_.Next());
  if (batch == nullptr) return nullptr;
  arrow::FieldVector fields = batch->schema()->fields();
  arrow::ArrayVector columns = batch->columns();
  if (columns.size() != columns_) {
    return arrow::Status::Invalid("the driver gave other columns than it had described");
  }
  for (int i = 0; i < batch->num_columns(); ++i) {
    ARROW_ASSIGN_OR_RAISE(columns[i], transform_(columns[i], i));
    if (columns[i]->type() != fields[i]->type())
      fields[i] = fields[i]->WithType(columns[i]->type());
  }
  return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), batch->num_rows(),
                                  std::move(columns));
}

}  // namespace bowshot::adbc
