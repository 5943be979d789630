// ProtoDecoder() of record_decoder.h.

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>
#include <utility>

#include <arrow/builder.h>
#include <arrow/record_batch.h>

#include "core/strings.h"
#include "ingest/server/conform.h"
#include "ingest/server/proto_schema.h"
#include "ingest/server/record_decoder.h"
#include "ingest/wire/protobuf.h"

namespace bowshot::server {
namespace {

using arrow::Status;
using wire::WireType;
using Occurrences = std::span<const wire::Field>;

WireType WireTypeOf(ProtoType type) {
  switch (type) {
    using enum ProtoType;
    case kDouble:
    case kFixed64:
    case kSFixed64:
      return WireType::kFixed64;
    case kFloat:
    case kFixed32:
    case kSFixed32:
      return WireType::kFixed32;
    case kString:
    case kBytes:
    case kMessage:
      return WireType::kBytes;
    default:
      return WireType::kVarint;
  }
}

Status Malformed(const ProtoField& field) {
  return Status::Invalid("field ", Quote(field.field->name()),
                         " of a record is not encoded as its descriptor says");
}

template <typename Builder, typename Value>
Status Put(arrow::ArrayBuilder& builder, Value value) {
  return static_cast<Builder&>(builder).Append(value);
}

Status AppendScalar(const ProtoField& field, const wire::Field& sent,
                    arrow::ArrayBuilder& builder) {
  if (sent.type != WireTypeOf(field.type)) return Malformed(field);
  const bool zigzag = field.type == ProtoType::kSInt32 || field.type == ProtoType::kSInt64;
  const uint64_t bits = zigzag ? (sent.value >> 1) ^ (0 - (sent.value & 1)) : sent.value;
  switch (field.type) {
    using enum ProtoType;
    case kDouble:
      return Put<arrow::DoubleBuilder>(builder, std::bit_cast<double>(bits));
    case kFloat:
      return Put<arrow::FloatBuilder>(builder, std::bit_cast<float>(static_cast<uint32_t>(bits)));
    case kInt64:
    case kSFixed64:
    case kSInt64:
      return Put<arrow::Int64Builder>(builder, static_cast<int64_t>(bits));
    case kUInt64:
    case kFixed64:
      return Put<arrow::UInt64Builder>(builder, bits);
    case kUInt32:
    case kFixed32:
      return Put<arrow::UInt32Builder>(builder, static_cast<uint32_t>(bits));
    case kBool:
      return Put<arrow::BooleanBuilder>(builder, bits != 0);
    case kString:
    case kBytes:
      return Put<arrow::BinaryBuilder>(builder, sent.bytes);
    default:
      return Put<arrow::Int32Builder>(builder, static_cast<int32_t>(bits));
  }
}

Status AppendPacked(const ProtoField& field, std::string_view bytes, arrow::ArrayBuilder& builder) {
  wire::Field item{.type = WireTypeOf(field.type)};
  const size_t width = item.type == WireType::kFixed64 ? 8 : 4;
  while (!bytes.empty()) {
    if (item.type == WireType::kVarint ? !wire::TakeVarint(bytes, item.value)
                                       : bytes.size() < width)
      return Malformed(field);
    if (item.type != WireType::kVarint) {
      std::memcpy(&item.value, bytes.data(), width);
      bytes.remove_prefix(width);
    }
    ARROW_RETURN_NOT_OK(AppendScalar(field, item, builder));
  }
  return Status::OK();
}

// Appends to builders, and counts the cells, which an empty message makes without taking bytes.
class Appender {
 public:
  // The occurrences of a message are merged, as protobuf says. `builder_of` gives a member's
  // builder.
  template <typename BuilderOf>
  Status Members(const ProtoField& message, Occurrences parts, const BuilderOf& builder_of,
                 bool is_entry = false) {
    std::vector<wire::Field> sent;
    for (const wire::Field& part : parts) {
      if (part.type != WireType::kBytes) return Malformed(message);
      ARROW_RETURN_NOT_OK(wire::ForEachField(part.bytes, [&](const wire::Field& field) {
        sent.push_back(field);
        return Status::OK();
      }));
    }
    if (!std::ranges::is_sorted(sent, {}, &wire::Field::number))
      std::ranges::stable_sort(sent, {}, &wire::Field::number);
    size_t used = 0;
    for (size_t i = 0; i < message.members.size(); ++i) {
      const ProtoField& member = message.members[i];
      const Occurrences own =
          std::ranges::equal_range(sent, member.number, {}, &wire::Field::number);
      used += own.size();
      // In a map, a key or value that is left out is its type's zero.
      const wire::Field zero{.type = WireTypeOf(member.type)};
      ARROW_RETURN_NOT_OK(
          Value(member, own.empty() && is_entry ? Occurrences(&zero, 1) : own, *builder_of(i)));
    }
    return used == sent.size() ? Status::OK()
                               : Status::Invalid("a record has a field that its descriptor lacks");
  }

  void Reset() { cells_ = 0; }

 private:
  Status Value(const ProtoField& field, Occurrences sent, arrow::ArrayBuilder& builder) {
    cells_ += sent.empty() ? Leaves(field) : 1;
    if (cells_ > kMaxExpandedBytes / 8)
      return Status::CapacityError("a request has more than 8 million values");
    if (field.repeated) return Repeated(field, sent, builder);
    if (sent.empty()) return builder.AppendNull();
    return field.type == ProtoType::kMessage ? Message(field, sent, builder)
                                             : AppendScalar(field, sent.back(), builder);
  }

  static int64_t Leaves(const ProtoField& field) {
    int64_t leaves = 1;
    for (const ProtoField& member : field.repeated ? std::span<const ProtoField>() : field.members)
      leaves += Leaves(member);
    return leaves;
  }

  Status Message(const ProtoField& field, Occurrences sent, arrow::ArrayBuilder& builder) {
    auto& structs = static_cast<arrow::StructBuilder&>(builder);
    ARROW_RETURN_NOT_OK(structs.Append());
    return Members(field, sent,
                   [&](size_t i) { return structs.field_builder(static_cast<int>(i)); });
  }

  Status Repeated(const ProtoField& field, Occurrences sent, arrow::ArrayBuilder& builder) {
    if (field.field->type()->id() == arrow::Type::MAP) {
      auto& maps = static_cast<arrow::MapBuilder&>(builder);
      ARROW_RETURN_NOT_OK(maps.Append());
      const auto builder_of = [&](size_t i) {
        return i == 0 ? maps.key_builder() : maps.item_builder();
      };
      for (const wire::Field& entry : sent)
        ARROW_RETURN_NOT_OK(Members(field, {&entry, 1}, builder_of, /*is_entry=*/true));
      return Status::OK();
    }
    auto& lists = static_cast<arrow::ListBuilder&>(builder);
    ARROW_RETURN_NOT_OK(lists.Append());
    arrow::ArrayBuilder& items = *lists.value_builder();
    for (const wire::Field& item : sent) {
      const bool packed =
          item.type == WireType::kBytes && WireTypeOf(field.type) != WireType::kBytes;
      ARROW_RETURN_NOT_OK(packed ? AppendPacked(field, item.bytes, items)
                          : field.type == ProtoType::kMessage ? Message(field, {&item, 1}, items)
                                                              : AppendScalar(field, item, items));
    }
    return Status::OK();
  }

  int64_t cells_ = 0;
};

class Proto final : public RecordDecoder {
 public:
  explicit Proto(ProtoField row)
      : row_(std::move(row)), schema_(arrow::schema(row_.field->type()->fields())) {}

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  Status Add(std::span<const std::string_view> records) override {
    while (std::ssize(builders_) < schema_->num_fields()) {
      ARROW_ASSIGN_OR_RAISE(auto builder,
                            arrow::MakeBuilder(row_.members[builders_.size()].field->type()));
      builders_.push_back(std::move(builder));
    }
    for (const std::string_view record : records) {
      const wire::Field whole{.type = WireType::kBytes, .bytes = record};
      ARROW_RETURN_NOT_OK(
          appender_.Members(row_, {&whole, 1}, [&](size_t i) { return builders_[i].get(); }));
    }
    return Status::OK();
  }

  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Take() override {
    ARROW_RETURN_NOT_OK(Add({}));
    appender_.Reset();
    arrow::ArrayVector columns;
    for (const auto& builder : builders_) {
      ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), builder->Finish());
      ARROW_RETURN_NOT_OK(columns.back()->ValidateFull());  // Strings must be UTF-8.
    }
    return arrow::RecordBatch::Make(schema_, columns[0]->length(), columns);
  }

 private:
  const ProtoField row_;
  const std::shared_ptr<arrow::Schema> schema_;
  std::vector<std::unique_ptr<arrow::ArrayBuilder>> builders_;
  Appender appender_;
};

}  // namespace

arrow::Result<std::unique_ptr<RecordDecoder>> ProtoDecoder(std::string_view descriptor) {
  ARROW_ASSIGN_OR_RAISE(ProtoField row, ParseDescriptorProto(descriptor));
  return std::make_unique<Proto>(std::move(row));
}

}  // namespace bowshot::server
