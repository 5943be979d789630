// JsonDecoder() of record_decoder.h, over the reader of JSON Lines.

#include <algorithm>
#include <string>
#include <utility>

#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include "core/cast.h"
#include "core/context.h"
#include "core/error.h"
#include "core/kernels.h"
#include "core/source.h"
#include "core/strings.h"
#include "core/text/convert.h"
#include "core/text/validate.h"
#include "core/types.h"
#include "format/json/json.h"
#include "ingest/server/conform.h"
#include "ingest/server/record_decoder.h"

namespace bowshot::server {
namespace {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using BatchPtr = std::shared_ptr<arrow::RecordBatch>;

constexpr int64_t kMaxValues = 16'000'000;

bool IsInstant(const arrow::Field& field) {
  return field.type()->id() == arrow::Type::DATE32 || field.type()->id() == arrow::Type::TIMESTAMP;
}

// Each value is ISO 8601 or, as Zerobus clients send it, an integer.
arrow::Result<ArrayPtr> ReadInstants(const ArrayPtr& texts, const arrow::Field& field) {
  ARROW_ASSIGN_OR_RAISE(
      const auto integers,
      ParseValues(static_cast<const arrow::StringArray&>(*texts), arrow::int64()));
  if (integers->null_count() == texts->length())
    return CastExactly(texts, field.type(), field.name());
  ARROW_ASSIGN_OR_RAISE(auto counted, SinceEpoch(integers, field));
  if (integers->null_count() == texts->null_count()) return counted;
  ARROW_ASSIGN_OR_RAISE(const auto is_text, CallKernel("is_null", {integers}));
  ARROW_ASSIGN_OR_RAISE(
      const auto others,
      CallKernel("if_else", {is_text, texts, arrow::MakeNullScalar(arrow::utf8())}));
  ARROW_ASSIGN_OR_RAISE(const auto spelled,
                        CastExactly(others.make_array(), field.type(), field.name()));
  ARROW_ASSIGN_OR_RAISE(const auto both, CallKernel("coalesce", {counted, spelled}));
  return both.make_array();
}

class Json final : public RecordDecoder {
 public:
  explicit Json(std::shared_ptr<arrow::Schema> table)
      : table_(std::move(table)), context_({.threads = 1}) {
    for (const auto& field : table_->fields())
      request_.declared.push_back(IsInstant(*field) ? field->WithType(arrow::utf8()) : field);
  }

  std::shared_ptr<arrow::Schema> schema() const override { return table_; }

  arrow::Status Add(std::span<const std::string_view> records) override {
    // A key that is left out makes a value without taking bytes.
    records_ += std::ssize(records);
    if (records_ * table_->num_fields() > kMaxValues)
      return arrow::Status::CapacityError("a request has more than 16 million values");
    for (std::string_view record : records) {
      record = Trim(record);
      // Or two halves of an object could pass for two records.
      if (!record.starts_with('{') || !text::IsValidJson(record))
        return arrow::Status::Invalid("a record is not a JSON object");
      lines_.append(record);
      std::replace_if(
          lines_.end() - std::ssize(record), lines_.end(),
          [](char c) { return c == '\n' || c == '\r'; }, ' ');
      lines_ += '\n';
    }
    return arrow::Status::OK();
  }

  arrow::Result<BatchPtr> Take() override {
    if (lines_.empty()) return arrow::RecordBatch::MakeEmpty(table_);
    records_ = 0;
    const std::shared_ptr<arrow::Buffer> text =
        arrow::Buffer::FromString(std::exchange(lines_, {}));
    const InputFile file{.name = "records", .size = text->size(), .open = [&] {
                           return std::make_shared<arrow::io::BufferReader>(text);
                         }};
    ARROW_ASSIGN_OR_RAISE(const auto source, JsonLinesFormat().open(file, request_, context_));
    auto batch = Read(*source);
    if (!IsGuessMissed(batch.status())) return batch;
    ARROW_RETURN_NOT_OK(source->Survey());  // For the name of the key that the table lacks.
    return Read(*source);
  }

 private:
  arrow::Result<BatchPtr> Read(Source& source) const {
    const auto found = source.schema();
    for (const auto& field : found->fields()) {
      if (!FindColumn(table_->fields(), field->name()))
        return arrow::Status::Invalid("the key ", Quote(field->name()),
                                      " is not a column of the table");
    }
    ARROW_ASSIGN_OR_RAISE(const auto conformer, Conformer::Bind(*WithTableTypes(*found), table_));
    ARROW_ASSIGN_OR_RAISE(const ReadPlan plan, source.Plan(Lane::kArrow, std::nullopt));
    arrow::RecordBatchVector batches;
    for (const Split& split : plan.splits) {
      ARROW_ASSIGN_OR_RAISE(const auto reader, source.Open(split));
      while (true) {
        ARROW_ASSIGN_OR_RAISE(const auto batch, reader->Next());
        if (!batch) break;
        ARROW_ASSIGN_OR_RAISE(const auto typed, WithInstants(*batch));
        ARROW_ASSIGN_OR_RAISE(batches.emplace_back(), conformer.Apply(*typed));
      }
    }
    return batches.size() == 1 ? batches[0] : arrow::ConcatenateRecordBatches(batches);
  }

  std::shared_ptr<arrow::Schema> WithTableTypes(const arrow::Schema& found) const {
    arrow::FieldVector fields;
    for (const auto& field : found.fields())
      fields.push_back(
          field->WithType(table_->field(*FindColumn(table_->fields(), field->name()))->type()));
    return arrow::schema(fields);
  }

  arrow::Result<BatchPtr> WithInstants(const arrow::RecordBatch& batch) const {
    const auto schema = WithTableTypes(*batch.schema());
    arrow::ArrayVector columns = batch.columns();
    for (int i = 0; i < batch.num_columns(); ++i) {
      const arrow::Field& field = *schema->field(i);
      ARROW_ASSIGN_OR_RAISE(columns[i], IsInstant(field) && IsText(*columns[i]->type())
                                            ? ReadInstants(columns[i], field)
                                            : CastExactly(columns[i], field.type(), field.name()));
    }
    return arrow::RecordBatch::Make(schema, batch.num_rows(), columns);
  }

  const std::shared_ptr<arrow::Schema> table_;
  Context context_;
  ReadRequest request_;
  std::string lines_;
  int64_t records_ = 0;
};

}  // namespace

std::unique_ptr<RecordDecoder> JsonDecoder(std::shared_ptr<arrow::Schema> table) {
  return std::make_unique<Json>(std::move(table));
}

}  // namespace bowshot::server
