#include "engine/metadata_columns.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <random>
#include <thread>

#include <arrow/array/util.h>
#include <arrow/builder.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include "core/context.h"
#include "core/error.h"
#include "core/strings.h"
#include "core/types.h"
#include "engine/column_names.h"
#include "engine/transform.h"

namespace bowshot {
namespace {

using Clock = std::chrono::system_clock;

std::shared_ptr<arrow::DataType> Instant() {
  return arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
}

}  // namespace

arrow::Result<MetadataColumns> MetadataColumns::OfJob(const Context& context) {
  const struct {
    std::string_view option;
    std::string_view column;
    Value value;
    std::shared_ptr<arrow::DataType> type;
  } known[] = {
      {"loaded_at", kLoadedAt, Value::kStamp, Instant()},
      {"loaded_at_unix", kLoadedAt, Value::kSeconds, arrow::int64()},
      {"synced_at", "_sling_synced_at", Value::kStamp, Instant()},
      {"synced_at", "_sling_synced_op", Value::kOperation, arrow::utf8()},
      {"stream_url", "_sling_stream_url", Value::kOrigin, arrow::utf8()},
      {"row_num", "_sling_row_num", Value::kRowNumber, arrow::int64()},
      {"row_id", "_sling_row_id", Value::kRowId, arrow::utf8()},
      {"exec_id", "_sling_exec_id", Value::kRunId, arrow::utf8()},
  };
  const Job& job = context.job();
  std::vector<std::string> wanted = job.metadata;
  const auto is_stamp = [](const std::string& name) {
    return name.find("_at") != std::string::npos;
  };
  if (job.mode == Mode::kSnapshot && std::ranges::none_of(wanted, is_stamp))
    wanted.emplace_back("loaded_at");

  MetadataColumns columns;
  columns.repeats_keys_ = job.mode == Mode::kSnapshot;
  for (const std::string& name : wanted) {
    const size_t before = columns.fields_.size();
    for (const auto& column : known) {
      if (column.option != name) continue;
      columns.values_.push_back(column.value);
      columns.fields_.push_back(arrow::field(Cased(column.column, job.column_casing), column.type));
    }
    if (columns.fields_.size() == before) {
      return UsageError(
          "--metadata takes loaded_at, loaded_at_unix, synced_at, stream_url, row_num, "
          "row_id and exec_id, not " +
          Quote(name));
    }
  }
  if (wanted.empty()) return columns;
  columns.run_id_ = context.commons().run_id.empty() ? NewId() : context.commons().run_id;
  auto now = Clock::now();
  if (EqualIgnoringCase(job.update_key, kLoadedAt) &&
      std::ranges::count(columns.values_, Value::kSeconds) > 0) {
    now = std::chrono::ceil<std::chrono::seconds>(now);
    std::this_thread::sleep_until(now);
  }
  columns.stamp_ = std::chrono::floor<std::chrono::microseconds>(now.time_since_epoch()).count();
  return columns;
}

bool MetadataColumns::numbers_rows() const {
  return std::ranges::count(values_, Value::kRowNumber) > 0;
}

arrow::Result<std::shared_ptr<arrow::Schema>> MetadataColumns::AddTo(
    const std::shared_ptr<arrow::Schema>& schema) const {
  if (fields_.empty()) return schema;
  arrow::FieldVector fields = schema->fields();
  if (repeats_keys_) ForgetPrimaryKey(fields);
  for (const auto& field : fields_) {
    if (FindColumn(fields, field->name())) {
      return UsageError("the column " + Quote(field->name()) +
                        " is to be added, but is there already. "
                        "Leave it out with --select=-" +
                        field->name());
    }
    fields.push_back(field);
  }
  return arrow::schema(fields);
}

arrow::Result<std::shared_ptr<arrow::RecordBatch>> MetadataColumns::AddTo(
    const arrow::RecordBatch& batch, const std::shared_ptr<arrow::Schema>& schema,
    RowPosition& position) const {
  arrow::ArrayDataVector columns = batch.column_data();
  for (const Value value : values_) {
    ARROW_ASSIGN_OR_RAISE(const auto column, Make(value, batch.num_rows(), position));
    columns.push_back(column->data());
  }
  position.rows_before += batch.num_rows();
  return arrow::RecordBatch::Make(schema, batch.num_rows(), std::move(columns));
}

arrow::Result<std::shared_ptr<arrow::Array>> MetadataColumns::Make(
    Value value, int64_t rows, const RowPosition& position) const {
  switch (value) {
    case Value::kStamp:
      return arrow::MakeArrayFromScalar(arrow::TimestampScalar(stamp_, Instant()), rows);
    case Value::kSeconds:
      return arrow::MakeArrayFromScalar(arrow::Int64Scalar(stamp_ / 1'000'000), rows);
    case Value::kOperation:
      return arrow::MakeArrayFromScalar(arrow::StringScalar("I"), rows);
    case Value::kRunId:
      return arrow::MakeArrayFromScalar(arrow::StringScalar(run_id_), rows);
    case Value::kOrigin:
      return position.origin.empty()
                 ? arrow::MakeArrayOfNull(arrow::utf8(), rows)
                 : arrow::MakeArrayFromScalar(arrow::StringScalar(position.origin), rows);
    case Value::kRowNumber: {
      arrow::Int64Builder numbers;
      ARROW_RETURN_NOT_OK(numbers.Reserve(rows));
      for (int64_t row = 1; row <= rows; ++row) numbers.UnsafeAppend(position.rows_before + row);
      return numbers.Finish();
    }
    case Value::kRowId:
      break;
  }
  arrow::StringBuilder ids;
  for (int64_t row = 0; row < rows; ++row) ARROW_RETURN_NOT_OK(ids.Append(NewId()));
  return ids.Finish();
}

std::string NewId() {
  constexpr std::string_view kDigits =
      "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
  constexpr int64_t kEpoch = 1'400'000'000;
  thread_local std::mt19937 random = [] {
    std::random_device device;
    std::seed_seq seeds{device(), device(), device(), device()};
    return std::mt19937(seeds);
  }();
  // A number of 160 bits: 32 of time, then 128 of chance.
  std::array<uint64_t, 5> words = {static_cast<uint32_t>(Clock::to_time_t(Clock::now()) - kEpoch),
                                   random(), random(), random(), random()};
  std::string id(27, '0');
  for (auto digit = id.rbegin(); digit != id.rend(); ++digit) {
    uint64_t remainder = 0;
    for (uint64_t& word : words) {
      word += remainder << 32;
      remainder = word % kDigits.size();
      word /= kDigits.size();
    }
    *digit = kDigits[remainder];
  }
  return id;
}

}  // namespace bowshot
