#include "engine/value_hash.h"

#include <cmath>
#include <limits>

#include <arrow/array.h>
#include <arrow/extension_type.h>

#include "core/types.h"
#include "core/xxh.h"

namespace bowshot {
namespace {

using Hashes = std::vector<uint64_t>;

constexpr uint64_t kNull = 0x6E756C6C;

template <typename HashOf>
Hashes EachValid(const arrow::Array& values, const HashOf& hash_of) {
  Hashes hashes(values.length(), kNull);
  const bool all_valid = values.null_count() == 0;
  for (int64_t row = 0; row < values.length(); ++row) {
    if (all_valid || values.IsValid(row)) hashes[row] = hash_of(row);
  }
  return hashes;
}

template <typename Float>
Hashes HashFloats(const arrow::Array& values) {
  const auto* floats = values.data()->GetValues<Float>(1);
  return EachValid(values, [&](int64_t row) {
    const Float value =
        std::isnan(floats[row]) ? std::numeric_limits<Float>::quiet_NaN() : floats[row];
    return XXH3_64bits(&value, sizeof(value));
  });
}

Hashes HashStrings(const arrow::Array& values, uint64_t (*hash)(std::string_view)) {
  const auto& strings = static_cast<const arrow::BinaryArray&>(values);
  return EachValid(values, [&](int64_t row) { return hash(strings.GetView(row)); });
}

Hashes HashLists(const arrow::ListArray& lists) {
  const int32_t first = lists.value_offset(0);
  const Hashes items =
      HashValues(*lists.values()->Slice(first, lists.value_offset(lists.length()) - first));
  return EachValid(lists, [&](int64_t row) {
    uint64_t hash = 1;
    for (int32_t i = lists.value_offset(row); i < lists.value_offset(row + 1); ++i) {
      hash = Fold(hash, items[i - first]);
    }
    return hash;
  });
}

Hashes HashStructs(const arrow::StructArray& structs) {
  Hashes folded(structs.length(), 2);
  for (const auto& field : structs.fields()) {
    const Hashes hashes = HashValues(*field);
    for (size_t row = 0; row < folded.size(); ++row) folded[row] = Fold(folded[row], hashes[row]);
  }
  return EachValid(structs, [&](int64_t row) { return folded[row]; });
}

}  // namespace

uint64_t HashBytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

Hashes HashValues(const arrow::Array& values) {
  if (values.null_count() == values.length()) return Hashes(values.length(), kNull);
  switch (values.type_id()) {
    case arrow::Type::BOOL: {
      const auto& flags = static_cast<const arrow::BooleanArray&>(values);
      return EachValid(values, [&](int64_t row) { return Fold(3, flags.Value(row) ? 1 : 0); });
    }
    case arrow::Type::FLOAT:
      return HashFloats<float>(values);
    case arrow::Type::DOUBLE:
      return HashFloats<double>(values);
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      return HashStrings(values, HashBytes);
    case arrow::Type::LIST:
    case arrow::Type::MAP:
      return HashLists(static_cast<const arrow::ListArray&>(values));
    case arrow::Type::STRUCT:
      return HashStructs(static_cast<const arrow::StructArray&>(values));
    case arrow::Type::EXTENSION: {
      const auto& storage = *static_cast<const arrow::ExtensionArray&>(values).storage();
      return IsJson(*values.type()) ? HashStrings(storage, HashJson) : HashValues(storage);
    }
    case arrow::Type::SPARSE_UNION:
    case arrow::Type::DENSE_UNION:
      return EachValid(values,
                       [&](int64_t row) { return HashBytes(values.Slice(row, 1)->ToString()); });
    default: {
      const int64_t width = values.type()->byte_width();
      const auto* bytes = values.data()->GetValues<char>(1, values.offset() * width);
      return EachValid(values,
                       [&](int64_t row) { return XXH3_64bits(bytes + row * width, width); });
    }
  }
}

}  // namespace bowshot
