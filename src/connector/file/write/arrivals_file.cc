// Arrivals as an Arrow IPC stream of one row.

#include <algorithm>
#include <cstring>
#include <utility>

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/util.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/util/key_value_metadata.h>

#include "connector/file/write/arrivals.h"

namespace bowshot::files {
namespace {

constexpr std::string_view kVersionKey = "bowshot.state";
constexpr std::string_view kVersion = "1";

enum Column { kKey, kWatermark, kColumns, kAtWatermark, kWithoutKey };

std::shared_ptr<arrow::Schema> StateSchema(std::shared_ptr<arrow::DataType> key_type) {
  return arrow::schema(
      {arrow::field("update_key", arrow::utf8()), arrow::field("watermark", std::move(key_type)),
       arrow::field("hashed_columns", arrow::list(arrow::utf8())),
       arrow::field("rows_at_watermark", arrow::binary()),
       arrow::field("rows_without_key", arrow::binary())},
      arrow::key_value_metadata({std::string(kVersionKey)}, {std::string(kVersion)}));
}

std::shared_ptr<arrow::Scalar> Pack(std::vector<RowHash> hashes) {
  std::ranges::sort(hashes);
  return std::make_shared<arrow::BinaryScalar>(arrow::Buffer::FromVector(std::move(hashes)));
}

std::vector<RowHash> Unpack(const arrow::Array& column) {
  const std::string_view bytes = static_cast<const arrow::BinaryArray&>(column).GetView(0);
  std::vector<RowHash> hashes(bytes.size() / sizeof(RowHash));
  std::copy_n(bytes.begin(), hashes.size() * sizeof(RowHash),
              reinterpret_cast<char*>(hashes.data()));
  return hashes;
}

arrow::Result<std::shared_ptr<arrow::RecordBatch>> ReadRow(std::string bytes) {
  arrow::io::BufferReader input(arrow::Buffer::FromString(std::move(bytes)));
  ARROW_ASSIGN_OR_RAISE(const auto reader, arrow::ipc::RecordBatchStreamReader::Open(&input));
  ARROW_ASSIGN_OR_RAISE(auto row, reader->Next());
  if (!row) return arrow::Status::Invalid("no row");
  ARROW_RETURN_NOT_OK(row->ValidateFull());
  return row;
}

}  // namespace

arrow::Result<std::string> Arrivals::Serialize() const {
  arrow::StringBuilder names;
  ARROW_RETURN_NOT_OK(names.AppendValues(columns));
  ARROW_ASSIGN_OR_RAISE(const auto name_array, names.Finish());
  const arrow::ScalarVector values = {
      arrow::MakeScalar(key), watermark ? watermark : std::make_shared<arrow::NullScalar>(),
      std::make_shared<arrow::ListScalar>(name_array), Pack(at_watermark), Pack(without_key)};
  arrow::ArrayVector arrays;
  for (const auto& value : values) {
    ARROW_ASSIGN_OR_RAISE(arrays.emplace_back(), arrow::MakeArrayFromScalar(*value, 1));
  }
  const auto schema = StateSchema(values[kWatermark]->type);
  ARROW_ASSIGN_OR_RAISE(const auto output, arrow::io::BufferOutputStream::Create());
  ARROW_ASSIGN_OR_RAISE(const auto writer, arrow::ipc::MakeStreamWriter(output, schema));
  ARROW_RETURN_NOT_OK(writer->WriteRecordBatch(*arrow::RecordBatch::Make(schema, 1, arrays)));
  ARROW_RETURN_NOT_OK(writer->Close());
  ARROW_ASSIGN_OR_RAISE(const auto bytes, output->Finish());
  return bytes->ToString();
}

arrow::Result<Arrivals> Arrivals::Parse(std::string bytes) {
  const auto row = ReadRow(std::move(bytes)).ValueOr(nullptr);
  if (!row || row->num_rows() != 1 || row->num_columns() <= kWatermark ||
      !row->schema()->Equals(*StateSchema(row->column(kWatermark)->type())) ||
      !row->schema()->metadata() ||
      row->schema()->metadata()->Get(kVersionKey).ValueOr("") != kVersion) {
    return arrow::Status::Invalid(
        "the state is damaged, or was written by a later version of bowshot. If it is removed, the "
        "next run works it out from the folder's files");
  }
  Arrivals arrivals{.key = static_cast<const arrow::StringArray&>(*row->column(kKey)).GetString(0),
                    .at_watermark = Unpack(*row->column(kAtWatermark)),
                    .without_key = Unpack(*row->column(kWithoutKey))};
  if (row->column(kWatermark)->IsValid(0)) {
    ARROW_ASSIGN_OR_RAISE(arrivals.watermark, row->column(kWatermark)->GetScalar(0));
  }
  const auto names = static_cast<const arrow::ListArray&>(*row->column(kColumns)).value_slice(0);
  for (const auto name : static_cast<const arrow::StringArray&>(*names)) {
    arrivals.columns.emplace_back(name.value_or(""));
  }
  return arrivals;
}

}  // namespace bowshot::files
