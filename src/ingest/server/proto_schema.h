#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace bowshot::server {

// The numbers of FieldDescriptorProto.Type.
enum class ProtoType {
  kDouble = 1,
  kFloat,
  kInt64,
  kUInt64,
  kInt32,
  kFixed64,
  kFixed32,
  kBool,
  kString,
  kGroup,
  kMessage,
  kBytes,
  kUInt32,
  kEnum,
  kSFixed32,
  kSFixed64,
  kSInt32,
  kSInt64,
};

struct ProtoField {
  uint32_t number = 0;
  ProtoType type = ProtoType::kMessage;
  bool repeated = false;
  std::shared_ptr<arrow::Field> field;
  std::vector<ProtoField> members;  // Of a message, in the order of their declaration.
};

// Returns the message of a serialised DescriptorProto, which declares all the types that it uses.
arrow::Result<ProtoField> ParseDescriptorProto(std::string_view descriptor);

}  // namespace bowshot::server
