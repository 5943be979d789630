#include "sql/key_hashes.h"

#include <algorithm>
#include <functional>
#include <string_view>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "core/types.h"
#include "sql/load_plan.h"

namespace bowshot::sql {
namespace {

bool IsWhole(const arrow::DataType& type) {
  return arrow::is_integer(type.id()) || type.id() == arrow::Type::DATE32 || IsUuid(type);
}

bool ComparesBytes(const Dialect& dialect, const Column& column) {
  const arrow::DataType& type = *column.field->type();
  return IsWhole(type) || (arrow::is_binary_like(type.id()) && dialect.exact != nullptr &&
                           dialect.Exact("c", column) == "c");
}

std::string_view BytesAt(const arrow::Array& values, int width, int64_t row) {
  if (width <= 0) return static_cast<const arrow::BinaryArray&>(values).GetView(row);
  return {values.data()->GetValues<char>(1, (values.offset() + row) * width),
          static_cast<size_t>(width)};
}

}  // namespace

void KeyHashes::Add(const LoadPlan& plan, const arrow::RecordBatch& batch, size_t max_rows) {
  const size_t start = hashes_.size();
  if (gave_up_ || start + batch.num_rows() > max_rows) return GiveUp();
  hashes_.resize(start + batch.num_rows());
  for (const int column : plan.key) {
    const arrow::Array& values = *batch.column(column);
    if (values.null_count() > 0 || !ComparesBytes(*plan.dialect, plan.columns[column].staged)) {
      return GiveUp();
    }
    const int width = IsUuid(*values.type()) ? 16 : values.type()->byte_width();
    for (int64_t row = 0; row < values.length(); ++row) {
      uint64_t& hash = hashes_[start + row];
      hash =
          hash * 0x9e37'79b9'7f4a'7c15 + std::hash<std::string_view>{}(BytesAt(values, width, row));
    }
  }
}

void KeyHashes::Add(const KeyHashes& other) {
  if (gave_up_ || other.gave_up_) return GiveUp();
  hashes_.insert(hashes_.end(), other.hashes_.begin(), other.hashes_.end());
}

bool KeyHashes::AllDiffer() {
  std::vector<uint64_t> hashes = std::exchange(hashes_, {});
  std::ranges::sort(hashes);
  return !gave_up_ && std::ranges::adjacent_find(hashes) == hashes.end();
}

void KeyHashes::GiveUp() {
  gave_up_ = true;
  hashes_ = std::vector<uint64_t>();
}

}  // namespace bowshot::sql
