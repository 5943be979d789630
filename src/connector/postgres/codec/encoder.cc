#include "connector/postgres/codec/encoder.h"

#include <algorithm>

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "connector/postgres/codec/value_encoder.h"
#include "core/error.h"
#include "core/text/convert.h"
#include "core/types.h"

namespace bowshot::postgres {
namespace {

using arrow::Status;
using Kind = Type::Kind;
using Encoders = std::vector<std::unique_ptr<ValueEncoder>>;

class ListEncoder final : public ValueEncoder {
 public:
  ListEncoder(EncoderPlace place, std::unique_ptr<ValueEncoder> elements)
      : ValueEncoder(place), elements_(std::move(elements)) {}

  int64_t MaxBytes(int64_t begin, int64_t end) const override {
    return 24 * (end - begin) + elements_->MaxBytes(Start(begin), Start(end));
  }

 private:
  int64_t Start(int64_t row) const { return offsets_ ? offsets_[row] - offsets_[0] : 0; }

  Status Prepare(const std::shared_ptr<arrow::Array>& values) override {
    const auto& lists = static_cast<const arrow::ListArray&>(*values);
    offsets_ = lists.length() > 0 ? lists.raw_value_offsets() : nullptr;
    return elements_->Bind(
        lists.values()->Slice(offsets_ ? offsets_[0] : 0, Start(lists.length())));
  }

  char* WriteValue(int64_t row, char* start) const override {
    const auto length = static_cast<int32_t>(Start(row + 1) - Start(row));
    char* out = Store<int32_t>(length == 0 ? 0 : 1, start + 4);  // Dimensions.
    out = Store<int32_t>(0, out);  // The server finds out for itself whether there are NULLs.
    out = Store(place().type.element().declared_oid, out);
    if (length > 0) out = Store<int32_t>(1, Store(length, out));
    for (int32_t i = 0; i < length; ++i) out = elements_->Write(Start(row) + i, out);
    return Close(start, out);
  }

  const std::unique_ptr<ValueEncoder> elements_;
  const int32_t* offsets_ = nullptr;
};

class StructEncoder final : public ValueEncoder {
 public:
  StructEncoder(EncoderPlace place, Encoders fields)
      : ValueEncoder(place), fields_(std::move(fields)) {}

  int64_t MaxBytes(int64_t begin, int64_t end) const override {
    int64_t sum = (8 + 4 * std::ssize(fields_)) * (end - begin);
    for (const auto& field : fields_) sum += field->MaxBytes(begin, end);
    return sum;
  }

 private:
  Status Prepare(const std::shared_ptr<arrow::Array>& values) override {
    ARROW_ASSIGN_OR_RAISE(const auto fields,
                          static_cast<const arrow::StructArray&>(*values).Flatten());
    for (size_t i = 0; i < fields_.size(); ++i) ARROW_RETURN_NOT_OK(fields_[i]->Bind(fields[i]));
    return Status::OK();
  }

  char* WriteValue(int64_t row, char* start) const override {
    char* out = Store(static_cast<int32_t>(fields_.size()), start + 4);
    for (size_t i = 0; i < fields_.size(); ++i) {
      out = fields_[i]->Write(row, Store(place().type.members[i].type.declared_oid, out));
    }
    return Close(start, out);
  }

  const Encoders fields_;
};

arrow::Result<std::unique_ptr<ValueEncoder>> MakeEncoder(const arrow::DataType& from,
                                                         EncoderPlace place) {
  const Type& type = place.type;
  const bool list = from.id() == arrow::Type::LIST && type.kind == Kind::kArray;
  const bool record = from.id() == arrow::Type::STRUCT && type.kind == Kind::kComposite &&
                      from.num_fields() == std::ssize(type.members);
  if (list || record) {
    Encoders members;
    for (int i = 0; i < from.num_fields(); ++i) {
      const EncoderPlace inner{type.members[i].type, place.column, place.options};
      ARROW_ASSIGN_OR_RAISE(members.emplace_back(), MakeEncoder(*from.field(i)->type(), inner));
    }
    if (list) return std::make_unique<ListEncoder>(place, std::move(members.front()));
    return std::make_unique<StructEncoder>(place, std::move(members));
  }
  if (auto encoder = MakeFixedEncoder(from, place)) return encoder;
  if (auto encoder = MakeBytesEncoder(from, place)) return encoder;
  return Status::TypeError("column \"", place.column, "\": values of type ", from.ToString(),
                           " cannot be written as ", type.name);
}

std::shared_ptr<arrow::DataType> WantedNumeric(const Type& type,
                                               const std::shared_ptr<arrow::DataType>& offered) {
  if (type.modifier >= 0) {
    // Only a decimal with the very same bounds keeps the server from rounding.
    const auto [precision, scale] = BoundsOf(type.modifier);
    const auto same = scale >= 0 && scale <= precision ? DecimalType(precision, scale) : nullptr;
    return same ? same : arrow::utf8();
  }
  if (arrow::is_integer(offered->id())) return DecimalType(20, 0);
  return arrow::is_decimal(offered->id()) ? offered : arrow::utf8();
}

std::shared_ptr<arrow::DataType> WantedStruct(const Type& type, const arrow::StructType& offered) {
  arrow::FieldVector fields;
  for (const auto& member : type.members) {
    const auto given = offered.GetFieldByName(member.name);
    fields.push_back(
        arrow::field(member.name, WantedType(member.type, given ? given->type() : arrow::null())));
  }
  return arrow::struct_(fields);
}

}  // namespace

std::shared_ptr<arrow::DataType> WantedType(const Type& type,
                                            const std::shared_ptr<arrow::DataType>& offered) {
  if (!type.binary) return arrow::utf8();
  switch (type.kind) {
    case Kind::kNumeric:
      return WantedNumeric(type, offered);
    case Kind::kInterval:
      if (offered->id() == arrow::Type::DURATION) return arrow::duration(arrow::TimeUnit::MICRO);
      break;
    case Kind::kArray:
      if (offered->id() != arrow::Type::LIST) return arrow::utf8();
      return arrow::list(WantedType(type.element(), offered->field(0)->type()));
    case Kind::kComposite:
      if (offered->id() != arrow::Type::STRUCT) return arrow::utf8();
      return WantedStruct(type, static_cast<const arrow::StructType&>(*offered));
    default:
      break;
  }
  return ArrowType(type, nullptr);
}

Status ValueEncoder::Bind(const std::shared_ptr<arrow::Array>& values) {
  values_ = values->type_id() == arrow::Type::EXTENSION
                ? static_cast<const arrow::ExtensionArray&>(*values).storage()
                : values;
  validity_ = values_->null_count() == 0 ? nullptr : values_->null_bitmap_data();
  offset_ = values_->offset();
  return Prepare(values_);
}

Status ValueEncoder::Refuse(int64_t row) const {
  ARROW_ASSIGN_OR_RAISE(const auto text, FormatValues(*values_->Slice(row, 1)));
  return Refusal(place_.column, static_cast<const arrow::StringArray&>(*text).GetView(0),
                 "does not fit " + place_.type.base_name,
                 "Widen the target's column, or load a new table with --columns '" +
                     std::string(place_.column) + ":text'.");
}

BatchEncoder::BatchEncoder() = default;
BatchEncoder::BatchEncoder(BatchEncoder&&) noexcept = default;
BatchEncoder::~BatchEncoder() = default;

arrow::Result<BatchEncoder> BatchEncoder::Make(std::span<const WriteColumn> columns,
                                               const EncodeOptions& options) {
  BatchEncoder encoder;
  for (const WriteColumn& column : columns) {
    const arrow::Field& field = *column.field;
    const EncoderPlace place{column.type, field.name(), options};
    auto& made = encoder.encoders_.emplace_back();
    if (field.type()->id() == arrow::Type::BINARY && Label(field, kNativeKey)) {
      made = MakeNativeEncoder(place);
    } else {
      ARROW_ASSIGN_OR_RAISE(made, MakeEncoder(*field.type(), place));
    }
  }
  return encoder;
}

Status BatchEncoder::Bind(const arrow::RecordBatch& batch) {
  for (int i = 0; i < batch.num_columns(); ++i) {
    ARROW_RETURN_NOT_OK(encoders_[i]->Bind(batch.column(i)));
  }
  return Status::OK();
}

std::string_view BatchEncoder::Encode(int64_t begin, int64_t end) {
  // Large allocations all begin alike within a page, and on AMD processors a copy between two
  // such places, as into libpq's buffer, is several times slower.
  constexpr int64_t kSkew = 2048;
  int64_t most = kSkew + 2 * (end - begin) + kCursorSlack;
  for (const auto& encoder : encoders_) most += encoder->MaxBytes(begin, end);
  if (most > capacity_) {
    capacity_ = most + most / 4;
    buffer_ = std::make_unique_for_overwrite<char[]>(capacity_);
  }
  const std::span encoders(encoders_);
  char* const start = buffer_.get() + kSkew;
  char* out = start;
  for (int64_t row = begin; row < end; ++row) {
    out = Store(static_cast<int16_t>(encoders.size()), out);
    for (const auto& encoder : encoders) out = encoder->Write(row, out);
  }
  return {start, out};
}

}  // namespace bowshot::postgres
