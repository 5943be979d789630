#include "ingest/server/proto_schema.h"

#include <map>
#include <set>
#include <string>

#include <arrow/type.h>

#include "core/strings.h"
#include "core/text/validate.h"
#include "ingest/wire/protobuf.h"

namespace bowshot::server {
namespace {

constexpr int kMaxDepth = 15;
constexpr int kMaxFields = 10'000;

// The numbers of the fields of descriptor.proto that matter here.
enum MessagePart : uint32_t {
  kMessageName = 1,
  kField = 2,
  kNestedType = 3,
  kOptions = 7,
  kMapEntry = 7
};
enum FieldPart : uint32_t { kName = 1, kNumber = 3, kLabel = 4, kType = 5, kTypeName = 6 };
enum Label : uint64_t { kRequired = 2, kRepeated = 3 };

std::shared_ptr<arrow::DataType> ScalarType(ProtoType type) {
  switch (type) {
    using enum ProtoType;
    case kDouble:
      return arrow::float64();
    case kFloat:
      return arrow::float32();
    case kInt64:
    case kSFixed64:
    case kSInt64:
      return arrow::int64();
    case kUInt64:
    case kFixed64:
      return arrow::uint64();
    case kInt32:
    case kSFixed32:
    case kSInt32:
    case kEnum:
      return arrow::int32();
    case kUInt32:
    case kFixed32:
      return arrow::uint32();
    case kBool:
      return arrow::boolean();
    case kString:
      return arrow::utf8();
    case kBytes:
      return arrow::binary();
    default:
      return nullptr;
  }
}

// Returns the fields of `message` that have this number.
arrow::Result<std::vector<wire::Field>> All(std::string_view message, uint32_t number) {
  std::vector<wire::Field> found;
  ARROW_RETURN_NOT_OK(wire::ForEachField(message, [&](const wire::Field& field) {
    if (field.number == number) found.push_back(field);
    return arrow::Status::OK();
  }));
  return found;
}

// Empty if there is none, or if the message is malformed.
wire::Field Last(std::string_view message, uint32_t number) {
  const auto found = All(message, number);
  return found.ok() && !found->empty() ? found->back() : wire::Field{};
}

class Resolver {
 public:
  arrow::Status Declare(std::string_view message, const std::string& scope, int depth) {
    if (depth > kMaxDepth || types_.size() > kMaxFields) return TooLarge();
    const std::string name = scope + "." + std::string(Last(message, kMessageName).bytes);
    types_[name] = message;
    ARROW_ASSIGN_OR_RAISE(const auto nested, All(message, kNestedType));
    for (const wire::Field& type : nested)
      ARROW_RETURN_NOT_OK(Declare(type.bytes, name, depth + 1));
    return arrow::Status::OK();
  }

  // Fills in the members, and returns their struct.
  arrow::Result<std::shared_ptr<arrow::DataType>> Resolve(std::string_view message, int depth,
                                                          ProtoField& into) {
    ARROW_ASSIGN_OR_RAISE(const auto declared, All(message, kField));
    arrow::FieldVector fields;
    std::set<uint32_t> numbers;
    for (const wire::Field& field : declared) {
      if (depth > kMaxDepth || ++fields_ > kMaxFields) return TooLarge();
      ARROW_ASSIGN_OR_RAISE(into.members.emplace_back(), ResolveField(field.bytes, depth));
      if (!numbers.insert(into.members.back().number).second)
        return arrow::Status::Invalid("the descriptor repeats a field's number");
      fields.push_back(into.members.back().field);
    }
    if (fields.empty())
      return arrow::Status::Invalid("the descriptor has a message without fields");
    return arrow::struct_(fields);
  }

 private:
  static arrow::Status TooLarge() {
    return arrow::Status::Invalid(
        "the descriptor is recursive, or has more than 15 levels or 10,000 fields");
  }

  // The package is not in the descriptor, so a full name is matched by its end.
  std::string_view Find(std::string_view name) const {
    const std::string dotted = name.starts_with('.') ? std::string(name) : "." + std::string(name);
    std::string_view best;
    size_t longest = 0;
    for (const auto& [known, message] : types_) {
      const size_t shared =
          dotted.ends_with(known) ? known.size() : (known.ends_with(dotted) ? dotted.size() : 0);
      if (shared > longest) {
        best = message;
        longest = shared;
      }
    }
    return best;
  }

  arrow::Result<ProtoField> ResolveField(std::string_view declared, int depth) {
    const std::string name(Last(declared, kName).bytes);
    if (text::FindInvalidUtf8(name)) return arrow::Status::Invalid("a field's name is not UTF-8");
    const uint64_t label = Last(declared, kLabel).value;
    ProtoField field{static_cast<uint32_t>(Last(declared, kNumber).value),
                     static_cast<ProtoType>(Last(declared, kType).value & 0xFF),
                     label == kRepeated};
    std::shared_ptr<arrow::DataType> type = ScalarType(field.type);
    bool is_map = false;
    if (field.type == ProtoType::kMessage) {
      const std::string_view message = Find(Last(declared, kTypeName).bytes);
      if (message.empty())
        return arrow::Status::Invalid("the type of field ", Quote(name),
                                      " is not nested in the descriptor");
      ARROW_ASSIGN_OR_RAISE(type, Resolve(message, depth + 1, field));
      is_map = field.repeated && type->num_fields() == 2 &&
               Last(Last(message, kOptions).bytes, kMapEntry).value == 1;
    }
    if (!type)
      return arrow::Status::Invalid("the type of field ", Quote(name), " is not supported");
    if (field.repeated)
      type =
          is_map ? arrow::map(type->field(0)->type(), type->field(1)->type()) : arrow::list(type);
    field.field = arrow::field(name, type, label != kRequired || depth > 0);
    return field;
  }

  std::map<std::string, std::string_view> types_;
  int fields_ = 0;
};

}  // namespace

arrow::Result<ProtoField> ParseDescriptorProto(std::string_view descriptor) {
  Resolver resolver;
  ARROW_RETURN_NOT_OK(resolver.Declare(descriptor, "", 0));
  ProtoField row;
  ARROW_ASSIGN_OR_RAISE(const auto type, resolver.Resolve(descriptor, 0, row));
  row.field = arrow::field("", type);
  return row;
}

}  // namespace bowshot::server
