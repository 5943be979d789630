// Whatever bytes a server sends for a value, the decoder refuses them or makes valid Arrow data.

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "connector/postgres/codec/decoder.h"
#include "connector/postgres/codec/numeric.h"
#include "fuzzing.h"

namespace bowshot {
namespace {

using postgres::Type;

// Takes one byte for each type, and one more for a numeric's bounds.
Type TakeType(std::string_view& input, int depth = 0) {
  const int kinds = static_cast<int>(depth < 3 ? Type::Kind::kOther : Type::Kind::kArray);
  Type type{.kind = static_cast<Type::Kind>(TakeByte(input) % kinds)};
  if (type.kind == Type::Kind::kNumeric) {
    const int bounds = TakeByte(input);
    if (bounds != 0) type.modifier = (((bounds / 16 * 5 + 1) << 16) | (bounds % 16)) + 4;
  }
  if (type.kind == Type::Kind::kArray || type.kind == Type::Kind::kComposite) {
    type.members.push_back({"a", TakeType(input, depth + 1)});
  }
  if (type.kind == Type::Kind::kComposite)
    type.members.push_back({"b", TakeType(input, depth + 1)});
  return type;
}

}  // namespace

void Fuzz(std::string_view input) {
  const bool null_misfits = TakeByte(input) % 2 == 1;
  const Type type = TakeType(input);
  postgres::NumericExtent extent;
  if (postgres::HasOpenNumeric(type)) extent.Add(type, input);
  const postgres::ReadColumn columns[] = {
      {.field = arrow::field("v", postgres::ArrowType(type, extent.FittingType())),
       .type = type,
       .null_misfits = null_misfits}};

  // The rest is one value, twice over so that the second lands on what the first has left.
  std::vector<char> tuple(4 + input.size() + postgres::kCursorSlack);
  input.copy(postgres::Store(static_cast<int32_t>(input.size()), tuple.data()), input.size());
  const auto cursor = postgres::Cursor::Over({tuple.data(), 4 + input.size()});
  postgres::Cursor cursors[] = {cursor, cursor};

  postgres::BatchDecoder decoder(columns);
  if (!decoder.Append(cursors).ok()) return;
  const auto batch = Require(decoder.Finish());
  Require(batch->Validate());  // The server vouches for UTF-8, which ValidateFull() would check.
  Require(batch->num_rows() == 2 && batch->Slice(0, 1)->ToString() == batch->Slice(1)->ToString(),
          "the same bytes are the same value");
}

}  // namespace bowshot
