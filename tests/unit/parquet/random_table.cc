#include "parquet/random_table.h"

#include <cstring>

#include <arrow/util/binary_view_util.h>

#include "core/types.h"
#include "format/parquet/types.h"
#include "testing.h"

namespace bowshot {
namespace {

using arrow::Type;
using parquet_format::IsByteArray;
using parquet_format::StorageOf;
using parquet_format::TypePtr;

template <typename T, typename From>
std::shared_ptr<arrow::Buffer> ExactBuffer(const From& values) {
  std::vector<T> exact(values.begin(), values.end());
  return exact.empty() ? Must(arrow::AllocateBuffer(0))
                       : arrow::Buffer::FromVector(std::move(exact));
}

std::shared_ptr<arrow::Buffer> Offsets(bool large, const std::vector<int64_t>& offsets) {
  return large ? ExactBuffer<int64_t>(offsets) : ExactBuffer<int32_t>(offsets);
}

// Strings of many lengths that share prefixes, with every width of character.
std::string StringOf(uint64_t number, size_t prefix, bool text) {
  static const std::vector<std::string> kCharacters = {
      "a", "b", std::string(1, '\0'), "\x7f", "é", "\u07ff", "\ud7ff", "\U0010ffff"};
  std::string value(number % 5 == 0 ? 0 : prefix, text ? 'p' : '\xff');
  for (; number > 0; number /= 8) {
    value += text ? kCharacters[number % 8] : std::string(1, static_cast<char>(number % 8 * 0x55));
  }
  return value;
}

void Show(const arrow::ArrayData& array, int64_t row, std::string& out);

void ShowList(const arrow::DataType& type, const arrow::ArrayData& array, int64_t row,
              std::string& out) {
  const bool large = type.id() == Type::LARGE_LIST || type.id() == Type::LARGE_LIST_VIEW;
  const auto at = [&](int buffer, int64_t i) {
    return large ? array.GetValues<int64_t>(buffer)[i] : array.GetValues<int32_t>(buffer)[i];
  };
  int64_t first = 0;
  int64_t size = 0;
  if (type.id() == Type::FIXED_SIZE_LIST) {
    size = static_cast<const arrow::FixedSizeListType&>(type).list_size();
    first = (array.offset + row) * size;
  } else {
    first = at(1, row);
    size = arrow::is_list_view(type.id()) ? at(2, row) : at(1, row + 1) - first;
  }
  out += '[';
  for (int64_t i = 0; i < size; ++i) Show(*array.child_data[0], first + i, out);
  out += ']';
}

std::string_view StringAt(const arrow::DataType& type, const arrow::ArrayData& array, int64_t row) {
  if (arrow::is_binary_view_like(type.id())) {
    return arrow::util::FromBinaryView(array.GetValues<arrow::BinaryViewType::c_type>(1)[row],
                                       array.buffers.data() + 2);
  }
  const auto at = [&](int64_t i) {
    return arrow::is_large_binary_like(type.id()) ? array.GetValues<int64_t>(1)[i]
                                                  : array.GetValues<int32_t>(1)[i];
  };
  return {array.GetValues<char>(2, at(row)), static_cast<size_t>(at(row + 1) - at(row))};
}

void Show(const arrow::ArrayData& array, int64_t row, std::string& out) {
  const arrow::DataType& type = *StorageOf(array.type);
  const int64_t position = array.offset + row;
  if (type.id() == Type::NA || array.IsNull(row)) {
    out += "null,";
  } else if (type.id() == Type::STRUCT) {
    for (const auto& child : array.child_data) Show(*child, position, out);
  } else if (type.num_fields() == 1) {
    ShowList(type, array, row, out);
  } else if (IsByteArray(type)) {
    out.append(StringAt(type, array, row)) += ',';
  } else if (type.id() == Type::BOOL) {
    out += arrow::bit_util::GetBit(array.buffers[1]->data(), position) ? 'T' : 'F';
  } else {
    std::string value(array.GetValues<char>(1, position * type.byte_width()), type.byte_width());
    if (type.id() == Type::DICTIONARY) {
      int64_t key = 0;
      std::memcpy(&key, value.data(), value.size());
      return Show(*array.dictionary, key, out);
    }
    if (arrow::is_decimal(type.id())) value.resize(32, value.back() & 0x80 ? '\xff' : '\0');
    out += value;
  }
}

}  // namespace

TypePtr RandomTables::LeafType() {
  using namespace arrow;
  const auto digits = [&](int most) { return static_cast<int>(1 + Below(most)); };
  if (OneIn(4)) {
    return OneOf<TypePtr>({utf8(), utf8(), binary(), large_utf8(), large_binary(), utf8_view(),
                           binary_view(), JsonType()});
  }
  return OneOf<TypePtr>({null(),
                         boolean(),
                         int8(),
                         uint8(),
                         int16(),
                         uint16(),
                         int32(),
                         uint32(),
                         int64(),
                         uint64(),
                         float16(),
                         float32(),
                         float64(),
                         date32(),
                         time32(TimeUnit::MILLI),
                         time64(TimeUnit::MICRO),
                         timestamp(TimeUnit::NANO, "UTC"),
                         duration(TimeUnit::SECOND),
                         month_day_nano_interval(),
                         decimal32(digits(9), 1),
                         decimal64(digits(18), 0),
                         decimal128(digits(18), 1),
                         decimal128(digits(38), 1),
                         decimal256(digits(76), 0),
                         fixed_size_binary(digits(70)),
                         UuidType()});
}

TypePtr RandomTables::Type(int depth) {
  if (depth == 0 || OneIn(3)) {
    TypePtr leaf = LeafType();
    if (!OneIn(5) || leaf->id() == Type::EXTENSION || leaf->id() == Type::NA) return leaf;
    return arrow::dictionary(
        OneOf<TypePtr>({arrow::int8(), arrow::uint16(), arrow::int32(), arrow::int64()}), leaf);
  }
  const auto child = Field("element", depth - 1);
  switch (Below(8)) {
    case 0:
      return arrow::large_list(child);
    case 1:
      return OneIn(2) ? arrow::list_view(child) : arrow::large_list_view(child);
    case 2:
      return arrow::fixed_size_list(child, static_cast<int32_t>(1 + Below(3)));
    case 3:
      return arrow::map(OneIn(2) ? arrow::utf8() : arrow::int32(), child->WithName("value"));
    case 4:
    case 5:
      return arrow::struct_({child, Field("other", depth - 1)});
    default:
      return arrow::list(child);
  }
}

std::shared_ptr<arrow::Field> RandomTables::Field(const std::string& name, int depth) {
  const TypePtr type = Type(depth);
  return arrow::field(name, type, type->id() == Type::NA || !OneIn(4));
}

std::vector<uint64_t> RandomTables::Numbers(int64_t count) {
  const auto run = OneOf<int64_t>({1, 1, 1, 4, 40, 3000});
  const bool rising = OneIn(4);
  const auto scatter = OneOf<uint64_t>({1, 1, 1000, 0x9E3779B97F4A7C15});
  const auto base = OneOf<uint64_t>({0, 0, ~uint64_t{9}, 0x7FFFFFF0, ~uint64_t{0} >> 1});
  std::vector<uint64_t> numbers;
  for (uint64_t last = 0, shift = Below(64); std::ssize(numbers) < count;) {
    // A column may change its nature half way.
    if (OneIn(count)) shift = Below(64);
    last = (rising ? last : 0) + (random_() >> std::max(shift, shift % 2 * (48 + shift / 4)));
    numbers.insert(numbers.end(), 1 + Below(run), base + last * scatter);
  }
  numbers.resize(count);
  return numbers;
}

std::shared_ptr<arrow::Buffer> RandomTables::Bits(int64_t count) {
  const auto percent = OneOf<int64_t>({0, 5, 50, 95, 95, 100});
  const auto run = OneOf<int64_t>({1, 1, 10, 500});
  std::vector<uint8_t> bits((count + 7) / 8);
  bool bit = Below(100) < percent;
  for (int64_t i = 0; i < count; ++i) {
    if (OneIn(run)) bit = Below(100) < percent;
    arrow::bit_util::SetBitTo(bits.data(), i, bit);
  }
  return ExactBuffer<uint8_t>(bits);
}

void RandomTables::FillFixed(const arrow::DataType& type, arrow::ArrayData& array) {
  std::string bytes;
  for (uint64_t number : Numbers(array.length)) {
    if (arrow::is_time(type.id())) number %= 86'400'000;
    if (type.id() == Type::DICTIONARY) number %= array.dictionary->length;
    std::string value;
    if (arrow::is_decimal(type.id())) {
      const int digits = static_cast<const arrow::DecimalType&>(type).precision();
      arrow::Decimal256 decimal(static_cast<int64_t>(number));
      if (number % 2 == 1) decimal = decimal * decimal * decimal * decimal;
      const auto words =
          Must(decimal.Divide(arrow::Decimal256::GetScaleMultiplier(digits))).second.ToBytes();
      value.assign(words.begin(), words.end());
    }
    while (std::ssize(value) < type.byte_width()) {
      value.append(reinterpret_cast<const char*>(&number), sizeof(number));
      number = ~number;
    }
    bytes.append(value, 0, type.byte_width());
  }
  array.buffers.push_back(ExactBuffer<uint8_t>(bytes));
}

void RandomTables::FillStrings(const arrow::DataType& type, arrow::ArrayData& array) {
  const auto prefix = OneOf<size_t>({0, 0, 0, 7, 20, 60, 250});
  const bool empty_nulls = OneIn(2);
  std::string data;
  std::vector<int64_t> offsets = {0};
  std::vector<arrow::BinaryViewType::c_type> views;
  for (const uint64_t number : Numbers(array.length)) {
    const bool empty = empty_nulls && array.IsNull(std::ssize(views));
    const std::string value = empty ? "" : StringOf(number, prefix, IsText(type));
    views.push_back(arrow::util::ToBinaryView(value, 0, static_cast<int32_t>(data.size())));
    data += value;
    offsets.push_back(std::ssize(data));
  }
  array.buffers.push_back(arrow::is_binary_view_like(type.id())
                              ? ExactBuffer<arrow::BinaryViewType::c_type>(views)
                              : Offsets(arrow::is_large_binary_like(type.id()), offsets));
  array.buffers.push_back(ExactBuffer<uint8_t>(data));
}

void RandomTables::FillLists(const arrow::DataType& type, arrow::ArrayData& array) {
  const bool large = type.id() == Type::LARGE_LIST || type.id() == Type::LARGE_LIST_VIEW;
  const bool empty_nulls = OneIn(2);
  const int64_t longest = OneOf<int64_t>({0, 1, 3, 3, array.length < 50 ? 100 : 4});
  std::vector<int64_t> offsets = {Below(3)};
  std::vector<int64_t> sizes;
  for (int64_t i = 0; i < array.length; ++i) {
    sizes.push_back(empty_nulls && array.IsNull(i) ? 0 : Below(longest + 1));
    offsets.push_back(offsets.back() + sizes.back());
  }
  const int64_t total = offsets.back();
  array.child_data = {Array(*type.field(0), total)->data()};
  const bool views = arrow::is_list_view(type.id());
  for (int64_t i = 0; views && i < array.length; ++i) offsets[i] = Below(total - sizes[i] + 1);
  array.buffers.push_back(Offsets(large, offsets));
  if (views) array.buffers.push_back(Offsets(large, sizes));
}

void RandomTables::Fill(const arrow::DataType& type, arrow::ArrayData& array) {
  if (type.id() == Type::DICTIONARY) {
    const auto& values = static_cast<const arrow::DictionaryType&>(type).value_type();
    const int64_t size = 1 + Below(type.byte_width() == 1 || !OneIn(4) ? 40 : 6000);
    array.dictionary = Array(arrow::Field("", values, array.buffers[0] != nullptr), size)->data();
  }
  if (type.id() == Type::STRUCT || type.id() == Type::FIXED_SIZE_LIST) {
    const int64_t each = type.id() == Type::STRUCT
                             ? 1
                             : static_cast<const arrow::FixedSizeListType&>(type).list_size();
    for (const auto& field : type.fields()) {
      array.child_data.push_back(Array(*field, array.length * each)->data());
    }
  } else if (type.num_fields() == 1) {
    FillLists(type, array);
  } else if (IsByteArray(type)) {
    FillStrings(type, array);
  } else if (type.id() == Type::BOOL) {
    array.buffers.push_back(Bits(array.length));
  } else {
    FillFixed(type, array);
  }
}

std::shared_ptr<arrow::Array> RandomTables::Array(const arrow::Field& field, int64_t length) {
  if (field.type()->id() == Type::NA) return std::make_shared<arrow::NullArray>(length);
  const int64_t offset = OneIn(2) ? 0 : Below(70);
  const auto validity = field.nullable() && !OneIn(4) ? Bits(offset + length) : nullptr;
  const auto array = arrow::ArrayData::Make(field.type(), offset + length, {validity});
  Fill(*StorageOf(field.type()), *array);
  return arrow::MakeArray(array->Slice(offset, length));
}

std::vector<std::string> ShowRows(const arrow::RecordBatchVector& batches) {
  std::vector<std::string> rows;
  for (const auto& batch : batches) {
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      std::string& out = rows.emplace_back();
      for (const auto& column : batch->column_data()) Show(*column, row, out);
    }
  }
  return rows;
}

}  // namespace bowshot
