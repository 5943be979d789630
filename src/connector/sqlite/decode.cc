#include "connector/sqlite/decode.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/builder.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/bitmap_generate.h>
#include <arrow/util/decimal.h>

#include "connector/sqlite/types.h"
#include "core/text/column_parser.h"
#include "core/text/print.h"
#include "core/text/validate.h"
#include "core/types.h"

namespace bowshot::sqlite {
namespace {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using BufferPtr = std::shared_ptr<arrow::Buffer>;
using TypePtr = std::shared_ptr<arrow::DataType>;
using Digits = std::array<char, text::kMaxPrinted>;

template <typename Test>
arrow::Result<BufferPtr> Bitmap(const Cells& cells, Test test) {
  ARROW_ASSIGN_OR_RAISE(BufferPtr bits, arrow::AllocateEmptyBitmap(cells.size()));
  int64_t row = 0;
  arrow::internal::GenerateBitsUnrolled(bits->mutable_data(), 0, cells.size(),
                                        [&] { return test(row++); });
  return bits;
}

// Makes an array of the buffers that follow the validity bitmap.
arrow::Result<ArrayPtr> Assemble(const Cells& cells, const TypePtr& type,
                                 arrow::BufferVector buffers) {
  BufferPtr validity;
  if (cells.Has(Kind::kNull)) {
    ARROW_ASSIGN_OR_RAISE(
        validity, Bitmap(cells, [&](int64_t row) { return cells.kind(row) != Kind::kNull; }));
  }
  buffers.insert(buffers.begin(), std::move(validity));
  return arrow::MakeArray(arrow::ArrayData::Make(type, cells.size(), std::move(buffers)));
}

// `convert(row, out)` returns whether the value fits. It sees NULL as the integer 0.
template <typename Element, typename Convert>
arrow::Result<ArrayPtr> FixedWidth(const Cells& cells, const TypePtr& type, Convert convert) {
  ARROW_ASSIGN_OR_RAISE(BufferPtr data, arrow::AllocateBuffer(cells.size() * sizeof(Element)));
  auto* out = data->mutable_data_as<Element>();
  bool fits = true;
  for (int64_t row = 0, rows = cells.size(); row < rows; ++row) fits &= convert(row, out[row]);
  if (!fits) return nullptr;
  return Assemble(cells, type, {std::move(data)});
}

arrow::Result<ArrayPtr> Booleans(const Cells& cells) {
  if (!cells.HasOnly(Kind::kInteger)) return nullptr;
  int64_t all_bits = 0;
  for (int64_t row = 0; row < cells.size(); ++row) all_bits |= cells.integer(row);
  if ((all_bits & ~1) != 0) return nullptr;
  ARROW_ASSIGN_OR_RAISE(BufferPtr bits,
                        Bitmap(cells, [&](int64_t row) { return cells.integer(row) == 1; }));
  return Assemble(cells, arrow::boolean(), {std::move(bits)});
}

arrow::Result<ArrayPtr> Integers(const Cells& cells) {
  if (!cells.HasOnly(Kind::kInteger)) return nullptr;
  return FixedWidth<int64_t>(cells, arrow::int64(), [&](int64_t row, int64_t& out) {
    out = cells.integer(row);
    return true;
  });
}

arrow::Result<ArrayPtr> Doubles(const Cells& cells) {
  if (cells.Has(Kind::kBlob)) return nullptr;
  return FixedWidth<double>(cells, arrow::float64(), [&](int64_t row, double& out) {
    constexpr int64_t kExact = int64_t{1} << 53;
    const Kind kind = cells.kind(row);
    if (kind == Kind::kText) {
      out = std::nan("");
      return cells.bytes(row) == kNotANumber;
    }
    out = kind == Kind::kReal ? cells.real(row) : static_cast<double>(cells.integer(row));
    return kind == Kind::kReal || (cells.integer(row) >= -kExact && cells.integer(row) <= kExact);
  });
}

// The quick way for decimals of up to 15 digits, no two of which have the same nearest double.
arrow::Result<ArrayPtr> ShortDecimals(const Cells& cells, const TypePtr& type) {
  const auto& decimal = static_cast<const arrow::DecimalType&>(*type);
  if (!cells.HasOnly(Kind::kInteger, Kind::kReal) || decimal.scale() < 0 || decimal.scale() > 15)
    return nullptr;
  const auto power_of_ten = [](int exponent) {
    return static_cast<double>(arrow::Decimal128::GetScaleMultiplier(exponent).low_bits());
  };
  const double power = power_of_ten(decimal.scale());
  const double limit = power_of_ten(std::min(decimal.precision(), 15)) - 0.5;
  return FixedWidth<arrow::Decimal128>(cells, type, [&](int64_t row, arrow::Decimal128& out) {
    const double number =
        cells.kind(row) == Kind::kReal ? cells.real(row) : static_cast<double>(cells.integer(row));
    const double scaled = number * power;
    if (!(std::abs(scaled) < limit)) return false;
    const auto unscaled = static_cast<int64_t>(scaled + std::copysign(0.5, scaled));
    out = unscaled;
    return static_cast<double>(unscaled) / power == number;
  });
}

// Returns the bytes of a value that is not NULL, or its digits.
std::string_view TextOf(const Cells& cells, int64_t row, Digits& digits) {
  const Kind kind = cells.kind(row);
  if (kind == Kind::kInteger)
    return {digits.data(), text::PrintInt64(cells.integer(row), digits.data())};
  if (kind == Kind::kReal) return {digits.data(), text::PrintFloat(cells.real(row), digits.data())};
  return cells.bytes(row);
}

arrow::Result<ArrayPtr> Parsed(const Cells& cells, const TypePtr& type) {
  const bool takes_numbers = arrow::is_decimal(type->id()) || IsJson(*type);
  if (takes_numbers ? cells.Has(Kind::kBlob) : !cells.HasOnly(Kind::kText)) return nullptr;
  if (IsJson(*type) && text::FindInvalidUtf8(cells.bytes())) return nullptr;
  ARROW_ASSIGN_OR_RAISE(const auto parser, ColumnParser::Make(type));
  Digits digits{};
  if (!takes_numbers) {
    std::vector<std::string_view> texts(cells.size());
    for (int64_t row = 0; row < cells.size(); ++row) {
      if (cells.kind(row) != Kind::kNull) texts[row] = cells.bytes(row);
    }
    static_assert(TextBuffer::kSlack >= ColumnParser::kPadding);
    if (parser->AppendPadded(texts) < texts.size()) return nullptr;
  }
  for (int64_t row = parser->length(); row < cells.size(); ++row) {
    if (cells.kind(row) == Kind::kNull) {
      parser->AppendNull();
    } else if (!parser->Append(TextOf(cells, row, digits))) {
      return nullptr;
    }
  }
  return parser->Finish();
}

// For cells that are all texts or blobs.
arrow::Result<ArrayPtr> Bytes(const Cells& cells, const TypePtr& type) {
  const std::string_view bytes = cells.bytes();
  const bool is_text = type->id() == arrow::Type::STRING;
  if (is_text && (cells.Has(Kind::kBlob) || text::FindInvalidUtf8(bytes))) return nullptr;
  ARROW_ASSIGN_OR_RAISE(BufferPtr offsets,
                        arrow::AllocateBuffer((cells.size() + 1) * sizeof(int32_t)));
  auto* ends = offsets->mutable_data_as<int32_t>();
  int32_t end = *ends++ = 0;
  for (int64_t row = 0, rows = cells.size(); row < rows; ++row) {
    // The whole is valid, but a character might straddle two values.
    if (is_text && end < std::ssize(bytes) && (bytes[end] & 0xc0) == 0x80) return nullptr;
    ends[row] = end += static_cast<int32_t>(cells.bytes(row).size());
  }
  ARROW_ASSIGN_OR_RAISE(BufferPtr data, arrow::AllocateBuffer(std::ssize(bytes)));
  std::ranges::copy(bytes, data->mutable_data_as<char>());
  return Assemble(cells, type, {std::move(offsets), std::move(data)});
}

arrow::Result<ArrayPtr> Printed(const Cells& cells, const TypePtr& type) {
  if (cells.HasOnly(Kind::kText, Kind::kBlob)) return Bytes(cells, type);
  Cells printed;
  printed.Reset(cells.size());
  Digits digits{};
  for (int64_t row = 0; row < cells.size(); ++row) {
    const Kind kind = cells.kind(row);
    if (kind == Kind::kNull) {
      printed.AppendNull();
    } else {
      printed.AppendBytes(kind == Kind::kBlob ? kind : Kind::kText, TextOf(cells, row, digits));
    }
  }
  return Bytes(printed, type);
}

arrow::Result<ArrayPtr> Native(const Cells& cells) {
  arrow::BinaryBuilder builder;
  ARROW_RETURN_NOT_OK(builder.Reserve(cells.size()));
  ARROW_RETURN_NOT_OK(builder.ReserveData(std::ssize(cells.bytes()) + 9 * cells.size()));
  for (int64_t row = 0; row < cells.size(); ++row) {
    const Kind kind = cells.kind(row);
    if (kind == Kind::kNull) {
      builder.UnsafeAppendNull();
      continue;
    }
    const auto word = std::bit_cast<std::array<char, 8>>(cells.integer(row));
    const bool is_number = kind == Kind::kInteger || kind == Kind::kReal;
    builder.UnsafeAppend(reinterpret_cast<const uint8_t*>(&kind), 1);
    builder.UnsafeExtendCurrent(is_number ? std::string_view(word.data(), word.size())
                                          : cells.bytes(row));
  }
  return builder.Finish();
}

}  // namespace

void Cells::Reset(int64_t capacity) {
  kinds_.resize(capacity);
  words_.resize(capacity);
  size_ = 0;
  bytes_.clear();
  seen_ = 0;
}

std::vector<Form> FormsOf(const arrow::Field& field) {
  using arrow::TimeUnit;
  if (IsNative(field)) return {{arrow::binary(), Form::Rule::kNative}};
  std::vector<Form> forms = {{field.type()}};
  const arrow::Type::type id = field.type()->id();
  if (id == arrow::Type::DATE32 || id == arrow::Type::TIMESTAMP) {
    const bool zoned = id == arrow::Type::TIMESTAMP &&
                       !static_cast<const arrow::TimestampType&>(*field.type()).timezone().empty();
    for (const TimeUnit::type unit : {TimeUnit::MICRO, TimeUnit::NANO}) {
      if (!zoned) forms.push_back({arrow::timestamp(unit)});
      forms.push_back({arrow::timestamp(unit, "UTC")});
    }
  }
  if (id == arrow::Type::TIME64) forms.push_back({arrow::time64(TimeUnit::NANO)});
  if (AffinityOf(field) != Affinity::kText) {
    forms.push_back({arrow::int64()});
    forms.push_back({arrow::float64()});
  }
  forms.push_back({arrow::utf8(), Form::Rule::kPrint});
  forms.push_back({arrow::binary(), Form::Rule::kPrint});
  return forms;
}

arrow::Result<ArrayPtr> Decode(const Cells& cells, const Form& form) {
  if (form.rule == Form::Rule::kNative) return Native(cells);
  if (form.rule == Form::Rule::kPrint) return Printed(cells, form.type);
  switch (form.type->id()) {
    case arrow::Type::BOOL:
      return Booleans(cells);
    case arrow::Type::INT64:
      return Integers(cells);
    case arrow::Type::DOUBLE:
      return Doubles(cells);
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      if (!cells.HasOnly(Kind::kText, Kind::kBlob)) return nullptr;
      return Bytes(cells, form.type);
    case arrow::Type::DECIMAL128: {
      ARROW_ASSIGN_OR_RAISE(ArrayPtr decimals, ShortDecimals(cells, form.type));
      return decimals != nullptr ? decimals : Parsed(cells, form.type);
    }
    default:
      return Parsed(cells, form.type);
  }
}

}  // namespace bowshot::sqlite
