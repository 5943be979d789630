#include "format/parquet/write/strings.h"

#include <limits>
#include <string>

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/binary_view_util.h>
#include <parquet/schema.h>

#include "core/error.h"
#include "format/parquet/codec/delta.h"
#include "format/parquet/write/value_encoder.h"

namespace bowshot::parquet_format {
namespace {

void CheckFitsPage(int64_t bytes) {
  if (bytes > std::numeric_limits<int32_t>::max()) {
    OrThrow(arrow::Status::CapacityError("a Parquet page cannot hold more than 2 GiB"));
  }
}

template <typename ValueAt>
Strings Copy(const Selection& values, Workspace& workspace, const ValueAt& value_at) {
  int32_t* offsets = workspace.offsets.Reset(values.count + 1);
  Bytes& data = workspace.strings;
  data.Reset(0);
  offsets[0] = 0;
  values.ForEach([&](int64_t i, int64_t position) {
    const std::string_view value = value_at(position);
    data.Append(reinterpret_cast<const uint8_t*>(value.data()), std::ssize(value));
    offsets[i + 1] = static_cast<int32_t>(data.size());
  });
  CheckFitsPage(data.size());
  return {data.data(), offsets, values.count, data.size() + kPadding};
}

template <typename Offset>
Strings SelectByOffsets(const arrow::ArrayData& array, const Selection& values,
                        Workspace& workspace) {
  const auto* offsets = array.GetValues<Offset>(1, 0);
  const auto* data = array.GetValues<uint8_t>(2, 0);
  const int64_t size = data ? array.buffers[2]->size() : 0;
  if constexpr (sizeof(Offset) == sizeof(int32_t)) {
    if (!values.steps) return {data, offsets + values.first, values.count, size};
  }
  // Nulls rarely hold bytes, so the values around them are usually adjacent still.
  const int64_t start = offsets[values[0]];
  int32_t* ends = workspace.offsets.Reset(values.count + 1) + 1;
  ends[-1] = 0;
  int64_t end = start;
  bool adjacent = true;
  values.ForEach([&](int64_t i, int64_t position) {
    adjacent &= offsets[position] == end;
    end = offsets[position + 1];
    ends[i] = static_cast<int32_t>(end - start);
  });
  if (adjacent) {
    CheckFitsPage(end - start);
    return {data + start, ends - 1, values.count, size - start};
  }
  return Copy(values, workspace, [=](int64_t position) {
    return std::string_view(reinterpret_cast<const char*>(data) + offsets[position],
                            offsets[position + 1] - offsets[position]);
  });
}

// `convert(from, to)` writes one value of `width` bytes, and may overwrite the padding after it.
template <typename Convert>
Strings ConvertFixed(const Leaf& leaf, const arrow::ArrayData& array, const Selection& values,
                     int width, Workspace& workspace, const Convert& convert) {
  CheckFitsPage(values.count * width);
  const auto* from = array.GetValues<uint8_t>(1, 0);
  const int64_t stride = leaf.stride;
  uint8_t* data = workspace.strings.Reset(values.count * width);
  values.ForEach([&](int64_t i, int64_t at) { convert(from + at * stride, data + i * width); });
  int32_t* offsets = workspace.offsets.Reset(values.count + 1);
  for (int64_t i = 0; i <= values.count; ++i) offsets[i] = static_cast<int32_t>(i * width);
  return {data, offsets, values.count, values.count * width + kPadding};
}

// Writes the low `width` bytes of a decimal of `size` bytes, highest first.
void ToBigEndian(const Leaf& leaf, const uint8_t* decimal, int size, int width, uint8_t* out) {
  const uint8_t sign = decimal[width - 1] < 0x80 ? 0 : 0xFF;
  for (int i = width; i < size; ++i) {
    if (decimal[i] != sign) RefuseOverlongDecimal(leaf);
  }
  for (; width >= 8; width -= 8, out += 8) {
    Store(out, __builtin_bswap64(Load<uint64_t>(decimal + width - 8)));
  }
  std::reverse_copy(decimal, decimal + width, out);
}

void ToInt96(const Leaf& leaf, int64_t timestamp, int64_t nanos_per_unit, uint8_t* out) {
  const int64_t per_day = kNanosPerDay / nanos_per_unit;
  const int64_t earlier = timestamp % per_day < 0 ? 1 : 0;
  const int64_t day = timestamp / per_day - earlier + kJulianDayOfEpoch;
  if (day < 0 || day > std::numeric_limits<int32_t>::max()) {
    OrThrow(Refusal(leaf.column, std::to_string(timestamp) + " of " + leaf.type->ToString(),
                    "lies outside the Julian days of INT96", "Choose another --timestamp-unit."));
  }
  Store<int64_t>(out, (timestamp % per_day + earlier * per_day) * nanos_per_unit);
  Store(out + 8, static_cast<int32_t>(day));
}

Strings SelectFixed(const Leaf& leaf, const arrow::ArrayData& array, const Selection& values,
                    Workspace& workspace) {
  if (leaf.type->id() == arrow::Type::TIMESTAMP) {
    const int64_t nanos = NanosPerUnit(static_cast<const arrow::TimestampType&>(*leaf.type).unit());
    return ConvertFixed(
        leaf, array, values, sizeof(parquet::Int96), workspace,
        [&](const uint8_t* from, uint8_t* to) { ToInt96(leaf, Load<int64_t>(from), nanos, to); });
  }
  const int width = leaf.descriptor->type_length();
  if (arrow::is_decimal(leaf.type->id())) {
    return ConvertFixed(
        leaf, array, values, width, workspace,
        [&](const uint8_t* from, uint8_t* to) { ToBigEndian(leaf, from, leaf.stride, width, to); });
  }
  return ConvertFixed(leaf, array, values, width, workspace,
                      [=](const uint8_t* from, uint8_t* to) { std::memcpy(to, from, width); });
}

// Returns the eight bytes of a padded string from `start` on, as a number that compares as they do.
uint64_t WordAt(std::string_view value, size_t start) {
  const size_t size = std::min<size_t>(value.size() - start, 8);
  const uint64_t mask = ~(~uint64_t{0} >> size * 4 >> size * 4);
  return __builtin_bswap64(Load<uint64_t>(value.data() + start)) & mask;
}

// For padded strings whose first words are equal.
bool LessAfterFirstWord(std::string_view a, std::string_view b) {
  for (size_t start = 8; start < std::min(a.size(), b.size()); start += 8) {
    const uint64_t word_a = WordAt(a, start);
    const uint64_t word_b = WordAt(b, start);
    if (word_a != word_b) return word_a < word_b;
  }
  return a.size() < b.size();
}

template <typename ValueAt>
std::optional<Bounds> BoundsOf(Order order, int64_t count, const ValueAt& value_at) {
  if (order == Order::kNone || count == 0) return std::nullopt;
  const uint64_t flip = order == Order::kDecimal ? uint64_t{1} << 63 : 0;
  std::string_view min = value_at(0);
  std::string_view max = min;
  uint64_t min_word = WordAt(min, 0) ^ flip;
  uint64_t max_word = min_word;
  for (int64_t i = 1; i < count; ++i) {
    const std::string_view value = value_at(i);
    if (order == Order::kFloat) {
      if (Less(order, value, min)) min = value;
      if (Less(order, max, value)) max = value;
      continue;
    }
    // The first word settles most values.
    const uint64_t word = WordAt(value, 0) ^ flip;
    if (word <= min_word && (word < min_word || LessAfterFirstWord(value, min))) {
      min = value;
      min_word = word;
    }
    if (word >= max_word && (word > max_word || LessAfterFirstWord(max, value))) {
      max = value;
      max_word = word;
    }
  }
  return Bounds{std::string(min.substr(0, kChunkBoundBytes + 1)),
                std::string(max.substr(0, kChunkBoundBytes + 1))};
}

}  // namespace

Strings SelectStrings(const Leaf& leaf, const arrow::ArrayData& array, const Selection& values,
                      Workspace& workspace) {
  const arrow::Type::type id = leaf.type->id();
  if (arrow::is_binary_like(id)) return SelectByOffsets<int32_t>(array, values, workspace);
  if (arrow::is_large_binary_like(id)) return SelectByOffsets<int64_t>(array, values, workspace);
  if (!arrow::is_binary_view_like(id)) return SelectFixed(leaf, array, values, workspace);
  const auto* views = array.GetValues<arrow::BinaryViewType::c_type>(1, 0);
  return Copy(values, workspace, [&](int64_t position) {
    return arrow::util::FromBinaryView(views[position], array.buffers.data() + 2);
  });
}

void StringList::Push(std::string_view value) {
  CheckFitsPage(bytes() + std::ssize(value));
  data_.Append(reinterpret_cast<const uint8_t*>(value.data()), std::ssize(value));
  offsets_.Push(static_cast<int32_t>(data_.size()));
}

void StringList::Append(const Strings& values) {
  CheckFitsPage(bytes() + values.bytes());
  const int32_t shift = static_cast<int32_t>(data_.size()) - values.offsets[0];
  data_.Append(values.data + values.offsets[0], values.bytes());
  const int32_t* from = values.offsets + 1;
  std::transform(from, from + values.count, offsets_.Extend(values.count),
                 [shift](int32_t offset) { return offset + shift; });
}

void StringList::Clear() {
  data_.Reset(0);
  *offsets_.Reset(1) = 0;
}

void StringList::EncodePlain(Bytes& page) const {
  constexpr size_t kShort = 48;  // Copied whole, which the padding allows, to spare a call.
  const Strings values = view();
  uint8_t* out = page.Extend(data_.size() + size() * static_cast<int64_t>(sizeof(uint32_t)));
  for (int64_t i = 0; i < values.count; ++i) {
    const std::string_view value = values[i];
    Store(out, static_cast<uint32_t>(value.size()));
    out += sizeof(uint32_t);
    std::memcpy(out, value.data(), kShort);
    if (value.size() > kShort) std::memcpy(out, value.data(), value.size());
    out += value.size();
  }
}

void StringList::EncodeDeltaLengths(PoolVector<uint32_t>& scratch, Bytes& page) const {
  std::transform(offsets_.data() + 1, offsets_.end(), offsets_.data(), scratch.Reset(size()),
                 std::minus<>());
  EncodeDelta(scratch.span(), page);
}

std::optional<Bounds> StringList::FindBounds(Order order) const {
  return BoundsOf(order, size(), [values = view()](int64_t i) { return values[i]; });
}

std::optional<Bounds> StringList::FindBounds(Order order, std::span<const uint32_t> indices) const {
  return BoundsOf(order, std::ssize(indices),
                  [values = view(), indices](int64_t i) { return values[indices[i]]; });
}

}  // namespace bowshot::parquet_format
