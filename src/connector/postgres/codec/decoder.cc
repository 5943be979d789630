#include "connector/postgres/codec/decoder.h"

#include <algorithm>
#include <string>

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>

#include "connector/postgres/codec/value_decoder.h"
#include "core/error.h"

namespace bowshot::postgres {
namespace {

using arrow::Status;
using Kind = Type::Kind;

// An array is its number of dimensions, flags, the element's OID, a length and a lower bound for
// each dimension, and then the elements.
class ListDecoder final : public ValueDecoder {
 public:
  ListDecoder(const Type& type, const std::shared_ptr<arrow::DataType>& as, ColumnState state)
      : ValueDecoder(as, state),
        elements_(MakeDecoder(type.element(), as->field(0)->type(), state)) {}

  int64_t bytes() const override { return offsets_.size() + elements_->bytes(); }

 private:
  static constexpr size_t kMostPending = 1024;

  Status Decode(std::span<Cursor> cursors) override {
    ARROW_ASSIGN_OR_RAISE(int32_t* ends, offsets_.Extend(cursors.size()));
    for (size_t i = 0; i < cursors.size(); ++i) {
      std::string_view value;
      if (!cursors[i].Take(value)) return Malformed();
      if (value.data() == nullptr) {
        SetNull(i);
      } else {
        ARROW_RETURN_NOT_OK(DecodeArray(i, Cursor::Over(value)));
      }
      ends[i] = count_;
    }
    return Flush();
  }

  Status DecodeArray(size_t index, Cursor array) {
    if (array.left() < 12) return Malformed();
    const auto dimensions = Load<int32_t>(array.position);
    if (dimensions == 0) return Status::OK();
    if (dimensions < 0 || array.left() < 12 + 8 * int64_t{dimensions}) return Malformed();
    array.position += 12;
    if (dimensions > 1) return Misfit(index, Shape(array, dimensions), "has several dimensions");
    if (Load<int32_t>(array.position + 4) != 1) {
      return Misfit(index, Shape(array, 1), "does not begin at index 1");
    }

    const auto length = Load<int32_t>(array.position);
    array.position += 8;
    for (int32_t i = 0; i < length; ++i, ++count_) {
      pending_.push_back(array);
      if (std::string_view element; !array.Take(element)) return Malformed();
      if (pending_.size() == kMostPending) ARROW_RETURN_NOT_OK(Flush());
    }
    return Status::OK();
  }

  static std::string Shape(Cursor bounds, int dimensions) {
    std::string shape = "array";
    for (int i = 0; i < dimensions; ++i, bounds.position += 8) {
      const int64_t lower = Load<int32_t>(bounds.position + 4);
      const int64_t upper = lower + Load<int32_t>(bounds.position) - 1;
      shape += "[" + std::to_string(lower) + ":" + std::to_string(upper) + "]";
    }
    return shape;
  }

  Status Flush() {
    const Status status = elements_->Append(pending_);
    pending_.clear();
    return status;
  }

  Status Fill(arrow::ArrayData& data) override {
    count_ = 0;
    ARROW_ASSIGN_OR_RAISE(data.child_data.emplace_back(), elements_->Finish());
    return offsets_.MoveTo(data);
  }

  const std::unique_ptr<ValueDecoder> elements_;
  OffsetBuffer offsets_;
  std::vector<Cursor> pending_;  // Elements that have yet to be decoded.
  int32_t count_ = 0;
};

// A composite is its number of fields, and then an OID and a value for each.
class StructDecoder final : public ValueDecoder {
 public:
  StructDecoder(const Type& type, const std::shared_ptr<arrow::DataType>& as, ColumnState state)
      : ValueDecoder(as, state), null_fields_(8 * type.members.size() + kCursorSlack, '\xff') {
    for (int i = 0; i < as->num_fields(); ++i) {
      fields_.push_back(MakeDecoder(type.members[i].type, as->field(i)->type(), state));
    }
  }

  int64_t bytes() const override {
    int64_t sum = 0;
    for (const auto& field : fields_) sum += field->bytes();
    return sum;
  }

 private:
  Status Decode(std::span<Cursor> cursors) override {
    records_.clear();
    for (size_t i = 0; i < cursors.size(); ++i) {
      std::string_view value;
      if (!cursors[i].Take(value)) return Malformed();
      if (value.data() == nullptr) {
        SetNull(i);
        records_.push_back(Cursor::Over(null_fields_));
        continue;
      }
      int32_t count;
      Cursor& record = records_.emplace_back(Cursor::Over(value));
      if (!record.TakeInt32(count) || count != std::ssize(fields_)) return Malformed();
    }
    for (const auto& field : fields_) {
      for (Cursor& record : records_) {
        if (int32_t oid; !record.TakeInt32(oid)) return Malformed();
      }
      ARROW_RETURN_NOT_OK(field->Append(records_));
    }
    return Status::OK();
  }

  Status Fill(arrow::ArrayData& data) override {
    for (const auto& field : fields_) {
      ARROW_ASSIGN_OR_RAISE(data.child_data.emplace_back(), field->Finish());
    }
    return Status::OK();
  }

  const std::string null_fields_;  // What the fields read where the composite is NULL.
  std::vector<std::unique_ptr<ValueDecoder>> fields_;
  std::vector<Cursor> records_;
};

}  // namespace

bool CanMisfit(const Type& type) {
  constexpr Kind kKinds[] = {Kind::kNumeric,     Kind::kDate,     Kind::kTime, Kind::kTimestamp,
                             Kind::kTimestampTz, Kind::kInterval, Kind::kArray};
  return std::ranges::count(kKinds, type.kind) > 0 ||
         std::ranges::any_of(type.members, CanMisfit, &Type::Member::type);
}

std::unique_ptr<ValueDecoder> MakeDecoder(const Type& type,
                                          const std::shared_ptr<arrow::DataType>& as,
                                          ColumnState state) {
  if (as->id() == arrow::Type::LIST) return std::make_unique<ListDecoder>(type, as, state);
  if (as->id() == arrow::Type::STRUCT) return std::make_unique<StructDecoder>(type, as, state);
  return MakeFlatDecoder(type, as, state);
}

Status ValueDecoder::Append(std::span<Cursor> cursors) {
  ARROW_RETURN_NOT_OK(Decode(cursors));
  length_ += std::ssize(cursors);
  return Status::OK();
}

arrow::Result<std::shared_ptr<arrow::ArrayData>> ValueDecoder::Finish() {
  std::shared_ptr<arrow::Buffer> validity;
  if (!nulls_.empty()) {
    ARROW_ASSIGN_OR_RAISE(validity, arrow::AllocateEmptyBitmap(length_));
    uint8_t* bits = validity->mutable_data();
    arrow::bit_util::SetBitsTo(bits, 0, length_, true);
    for (const int64_t index : nulls_) arrow::bit_util::ClearBit(bits, index);
  }
  auto data = std::make_shared<arrow::ArrayData>(type_, length_, std::ssize(nulls_));
  data->buffers = {std::move(validity)};
  ARROW_RETURN_NOT_OK(Fill(*data));
  length_ = 0;
  nulls_.clear();
  return data;
}

Status ValueDecoder::Misfit(size_t index, std::string_view value, std::string_view reason) {
  if (!column().null_misfits) {
    const std::string& name = column().field->name();
    return Refusal(name, value, reason,
                   "Keep it as text with --columns '" + name +
                       ":text', or write NULL instead with --special-values null.");
  }
  SetNull(index);
  ++state_.nulled;
  return Status::OK();
}

arrow::Result<char*> OutputBuffer::Extend(int64_t bytes) {
  ARROW_RETURN_NOT_OK(builder_.Reserve(std::max(bytes, expected_ - size()) + kCursorSlack));
  char* start = builder_.mutable_data_as<char>() + size();
  builder_.UnsafeAdvance(bytes);
  return start;
}

Status OutputBuffer::MoveTo(arrow::ArrayData& data) {
  // One huge value is no reason to expect another.
  expected_ = std::min<int64_t>(size() + size() / 8, 8 << 20);
  const bool mostly_unused = size() < builder_.capacity() / 2;
  return builder_.Finish(&data.buffers.emplace_back(), /*shrink_to_fit=*/mostly_unused);
}

arrow::Result<int32_t*> OffsetBuffer::Extend(size_t count) {
  if (buffer_.size() == 0) {
    ARROW_ASSIGN_OR_RAISE(char* first, buffer_.Extend(sizeof(int32_t)));
    std::memset(first, 0, sizeof(int32_t));
  }
  ARROW_ASSIGN_OR_RAISE(char* ends, buffer_.Extend(count * sizeof(int32_t)));
  return reinterpret_cast<int32_t*>(ends);
}

Status OffsetBuffer::MoveTo(arrow::ArrayData& data) {
  ARROW_RETURN_NOT_OK(Extend(0));
  return buffer_.MoveTo(data);
}

BatchDecoder::BatchDecoder(std::span<const ReadColumn> columns) : nulled_(columns.size()) {
  arrow::FieldVector fields;
  for (size_t i = 0; i < columns.size(); ++i) {
    const ReadColumn& column = columns[i];
    fields.push_back(column.field);
    decoders_.push_back(MakeDecoder(column.type, column.field->type(), {column, nulled_[i]}));
  }
  schema_ = arrow::schema(std::move(fields));
}

BatchDecoder::~BatchDecoder() = default;

Status BatchDecoder::Append(std::span<Cursor> tuples) {
  for (const auto& decoder : decoders_) ARROW_RETURN_NOT_OK(decoder->Append(tuples));
  if (std::ranges::any_of(tuples, &Cursor::left)) return Malformed();
  rows_ += std::ssize(tuples);
  return Status::OK();
}

int64_t BatchDecoder::bytes() const {
  int64_t sum = 0;
  for (const auto& decoder : decoders_) sum += decoder->bytes();
  return sum;
}

arrow::Result<std::shared_ptr<arrow::RecordBatch>> BatchDecoder::Finish() {
  arrow::ArrayDataVector arrays;
  for (const auto& decoder : decoders_) {
    const arrow::Field& field = *schema_->field(static_cast<int>(arrays.size()));
    ARROW_ASSIGN_OR_RAISE(arrays.emplace_back(), decoder->Finish());
    if (!field.nullable() && arrays.back()->null_count != 0) {
      return Refusal(field.name(), "NULL", "lies in a column that is declared NOT NULL",
                     "Read the table with --query instead.");
    }
  }
  return arrow::RecordBatch::Make(schema_, std::exchange(rows_, 0), std::move(arrays));
}

}  // namespace bowshot::postgres
