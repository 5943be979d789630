#include "format/parquet/types.h"

#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "core/types.h"

namespace bowshot::parquet_format {
namespace {

constexpr std::string_view kIntervalKey = "bowshot.interval";
constexpr std::string_view kIntervalVersion = "1";

}  // namespace

int64_t NanosPerUnit(arrow::TimeUnit::type unit) {
  constexpr int64_t kNanos[] = {1'000'000'000, 1'000'000, 1'000, 1};
  return kNanos[unit];
}

// NOLINTBEGIN(bugprone-return-const-ref-from-parameter): the other result lives in `type` too.
const TypePtr& StorageOf(const TypePtr& type) {
  if (type->id() != arrow::Type::EXTENSION) return type;
  return StorageOf(static_cast<const arrow::ExtensionType&>(*type).storage_type());
}

const TypePtr& ValueType(const TypePtr& type) {
  if (type->id() != arrow::Type::DICTIONARY) return type;
  return static_cast<const arrow::DictionaryType&>(*type).value_type();
}
// NOLINTEND(bugprone-return-const-ref-from-parameter)

bool IsByteArray(const arrow::DataType& type) {
  return arrow::is_base_binary_like(type.id()) || arrow::is_binary_view_like(type.id());
}

TypePtr WithChildren(const arrow::DataType& type, const arrow::FieldVector& children) {
  switch (type.id()) {
    case arrow::Type::LIST:
      return arrow::list(children[0]);
    case arrow::Type::LARGE_LIST:
      return arrow::large_list(children[0]);
    case arrow::Type::LIST_VIEW:
      return arrow::list_view(children[0]);
    case arrow::Type::LARGE_LIST_VIEW:
      return arrow::large_list_view(children[0]);
    case arrow::Type::FIXED_SIZE_LIST:
      return arrow::fixed_size_list(children[0],
                                    static_cast<const arrow::FixedSizeListType&>(type).list_size());
    case arrow::Type::MAP:
      return std::make_shared<arrow::MapType>(
          children[0], static_cast<const arrow::MapType&>(type).keys_sorted());
    default:
      return arrow::struct_(children);
  }
}

const TypePtr& IntervalStruct() {
  static const TypePtr type = arrow::struct_(
      {WithLabel(arrow::field("months", arrow::int32(), false), kIntervalKey, kIntervalVersion),
       arrow::field("days", arrow::int32(), false),
       arrow::field("nanoseconds", arrow::int64(), false)});
  return type;
}

bool IsIntervalStruct(const arrow::DataType& type) {
  return type.id() == arrow::Type::STRUCT && type.Equals(*IntervalStruct()) &&
         Label(*type.field(0), kIntervalKey) == kIntervalVersion;
}

}  // namespace bowshot::parquet_format
