#include "format/parquet/write/shredder.h"

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/bitmap_ops.h>

namespace bowshot::parquet_format {
namespace {

struct Range {
  int64_t first;
  int64_t count;
};

template <typename Offset, typename Use>
auto WithOffsets(const arrow::ArrayData& array, const Use& use) {
  return use([offsets = array.GetValues<Offset>(1, 0)](int64_t position) {
    return Range{offsets[position], offsets[position + 1] - offsets[position]};
  });
}

template <typename Offset, typename Use>
auto WithViews(const arrow::ArrayData& array, const Use& use) {
  return use([offsets = array.GetValues<Offset>(1, 0), sizes = array.GetValues<Offset>(2, 0)](
                 int64_t position) { return Range{offsets[position], sizes[position]}; });
}

// Calls `use` with a function from a position in a list or string array to its contents' range.
template <typename Use>
auto WithRanges(const arrow::DataType& type, const arrow::ArrayData& array, const Use& use) {
  switch (type.id()) {
    case arrow::Type::LARGE_LIST:
    case arrow::Type::LARGE_STRING:
    case arrow::Type::LARGE_BINARY:
      return WithOffsets<int64_t>(array, use);
    case arrow::Type::LIST_VIEW:
      return WithViews<int32_t>(array, use);
    case arrow::Type::LARGE_LIST_VIEW:
      return WithViews<int64_t>(array, use);
    case arrow::Type::FIXED_SIZE_LIST:
      return use([size = static_cast<const arrow::FixedSizeListType&>(type).list_size()](
                     int64_t position) { return Range{position * size, size}; });
    default:
      return WithOffsets<int32_t>(array, use);
  }
}

// Calls `use` with a dictionary array's keys. Valid keys are not negative, so signs do not matter.
template <typename Use>
void WithKeys(const arrow::DataType& type, const arrow::ArrayData& array, const Use& use) {
  switch (type.byte_width()) {
    case 1:
      return use(array.GetValues<uint8_t>(1, 0));
    case 2:
      return use(array.GetValues<uint16_t>(1, 0));
    case 4:
      return use(array.GetValues<uint32_t>(1, 0));
    default:
      return use(array.GetValues<int64_t>(1, 0));
  }
}

// Returns the contents of `count` lists or strings that lie one after another.
Range Contents(const arrow::DataType& type, const arrow::ArrayData& array, int64_t first,
               int64_t count) {
  return WithRanges(type, array, [&](const auto& range_at) {
    const int64_t start = range_at(first).first;
    const Range last = range_at(first + count - 1);
    return Range{start, last.first + last.count - start};
  });
}

template <typename Weight>
int64_t SumOverValid(const arrow::ArrayData& array, int64_t first, int64_t count,
                     const Weight& weight) {
  const uint8_t* validity = array.GetValues<uint8_t>(0, 0);
  int64_t sum = 0;
  for (int64_t position = first; position < first + count; ++position) {
    if (!validity || arrow::bit_util::GetBit(validity, position)) sum += weight(position);
  }
  return sum;
}

int64_t WeighLeaf(const arrow::DataType& type, const arrow::ArrayData& array, int64_t first,
                  int64_t count) {
  constexpr int64_t kNarrowest = sizeof(int32_t);
  if (!IsByteArray(type)) return count * std::max<int64_t>(type.byte_width(), kNarrowest);
  if (!arrow::is_binary_view_like(type.id())) {
    return count * kNarrowest + Contents(type, array, first, count).count;
  }
  const auto* views = array.GetValues<arrow::BinaryViewType::c_type>(1, 0);
  return count * kNarrowest +
         SumOverValid(array, first, count, [&](int64_t at) { return views[at].size(); });
}

int64_t WeighLists(const Node& node, const arrow::ArrayData& array, int64_t first, int64_t count,
                   bool expand_keys) {
  const auto weigh = [&](int64_t position, int64_t lists) {
    const Range range = Contents(*node.type, array, position, lists);
    return lists * 2 + range.count * 2 +
           Weigh(node.children[0], *array.child_data[0], range.first, range.count, expand_keys);
  };
  if (!arrow::is_list_view(node.type->id())) return weigh(first, count);
  return SumOverValid(array, first, count, [&](int64_t position) { return weigh(position, 1); });
}

int64_t WeighKeys(const Node& node, const arrow::ArrayData& array, int64_t first, int64_t count,
                  bool expand_keys) {
  const Node& values = node.children[0];
  if (!IsByteArray(*values.type)) return WeighLeaf(*values.type, *array.dictionary, 0, count);
  int64_t weight = count * static_cast<int64_t>(sizeof(uint32_t));
  if (!expand_keys) return weight;
  WithKeys(*node.type, array, [&](const auto* keys) {
    weight += SumOverValid(array, first, count, [&](int64_t position) {
      return Weigh(values, *array.dictionary, keys[position], 1, true);
    });
  });
  return weight;
}

bool HasNulls(const arrow::ArrayData& array, const Selection& values) {
  if (array.type->storage_id() == arrow::Type::NA) return values.count > 0;
  if (!array.MayHaveNulls() || values.count == 0) return false;
  return values.steps != nullptr ||
         arrow::internal::CountSetBits(array.buffers[0]->data(), values.first, values.count) <
             values.count;
}

// For a range in which every entry is defined: works through the bitmap by words.
int64_t* SplitByValidity(const uint8_t* validity, const Selection& range, uint8_t level,
                         Bytes& aligned, uint8_t* definition, int64_t* steps) {
  uint8_t* words = aligned.Reset(arrow::bit_util::BytesForBits(range.count));
  arrow::internal::CopyBitmap(validity, range.first, range.count, words, 0);
  std::memset(definition, kDefined, range.count);
  for (int64_t start = 0; start < range.count; start += 64) {
    const uint64_t within = ~uint64_t{0} >> std::max<int64_t>(start + 64 - range.count, 0);
    const auto word = Load<uint64_t>(words + start / 8);
    for (uint64_t bits = word & within; bits != 0; bits &= bits - 1) {
      *steps++ = start + std::countr_zero(bits);
    }
    for (uint64_t bits = ~word & within; bits != 0; bits &= bits - 1) {
      definition[start + std::countr_zero(bits)] = level;
    }
  }
  return steps;
}

// Calls `visit(entry, position)` for the entries that are defined.
template <typename Visit>
void ForEachDefined(const Entries& entries, const Visit& visit) {
  if (entries.definition == nullptr) return entries.values.ForEach(visit);
  const uint8_t* definition = entries.definition;
  int64_t entry = 0;
  entries.values.ForEach([&](int64_t /*index*/, int64_t position) {
    while (definition[entry] != kDefined) ++entry;
    visit(entry++, position);
  });
}

// Returns the elements of the selected lists, and counts the lists that have any.
template <typename RangeAt>
Selection SelectElements(const Selection& lists, const RangeAt& range_at, int64_t& filled,
                         PoolVector<int64_t>& steps) {
  if (lists.count == 0) return {};
  Selection elements{.first = range_at(lists[0]).first};
  bool adjacent = true;
  lists.ForEach([&](int64_t /*index*/, int64_t position) {
    const Range range = range_at(position);
    adjacent &= range.first == elements.first + elements.count;
    elements.count += range.count;
    filled += range.count > 0 ? 1 : 0;
  });
  if (adjacent) return elements;
  int64_t* next = steps.Reset(elements.count);
  lists.ForEach([&](int64_t /*index*/, int64_t position) {
    const Range range = range_at(position);
    for (int64_t i = 0; i < range.count; ++i) *next++ = range.first + i;
  });
  return {0, elements.count, steps.data()};
}

}  // namespace

int64_t Weigh(const Node& node, const arrow::ArrayData& array, int64_t first_row, int64_t rows,
              bool expand_keys) {
  if (rows == 0) return 0;
  const int64_t first = array.offset + first_row;
  switch (node.kind) {
    case Node::Kind::kList:
      return WeighLists(node, array, first, rows, expand_keys);
    case Node::Kind::kDictionary:
      return WeighKeys(node, array, first, rows, expand_keys);
    case Node::Kind::kStruct: {
      int64_t weight = 0;
      for (size_t i = 0; i < node.children.size(); ++i) {
        weight += Weigh(node.children[i], *array.child_data[i], first, rows, expand_keys);
      }
      return weight;
    }
    default:
      return WeighLeaf(*node.type, array, first, rows);
  }
}

void Shredder::Shred(const Node& column, const DataPtr& array, int64_t first_row, int64_t rows) {
  Descend(column, array, {.count = rows, .values = {first_row, rows}}, 0);
}

Shredder::Frame& Shredder::FrameAt(size_t depth) {
  while (frames_.size() <= depth) frames_.emplace_back(layout_.options.pool);
  return frames_[depth];
}

void Shredder::Descend(const Node& node, const DataPtr& array, Entries entries, size_t depth) {
  entries.values = entries.values.Shifted(array->offset);
  if (HasNulls(*array, entries.values)) {
    const Entries valid = DropNulls(*array, entries, node.null_level, FrameAt(depth++));
    if (!node.nullable && valid.values.count < entries.values.count) {
      OrThrow(arrow::Status::Invalid("column \"", layout_.leaves[node.leaf].column,
                                     "\" holds a NULL in a field that is declared without any"));
    }
    entries = valid;
  }
  switch (node.kind) {
    case Node::Kind::kLeaf:
      return visit_(node.leaf, array, entries);
    case Node::Kind::kInterval:
      for (int i = 0; i < IntervalStruct()->num_fields(); ++i)
        visit_(node.leaf + i, array, entries);
      return;
    case Node::Kind::kStruct:
      for (size_t i = 0; i < node.children.size(); ++i) {
        Descend(node.children[i], array->child_data[i], entries, depth);
      }
      return;
    case Node::Kind::kList:
      entries = EnterLists(node, *array, entries, FrameAt(depth));
      return Descend(node.children[0], array->child_data[0], entries, depth + 1);
    case Node::Kind::kDictionary: {
      int64_t* steps = FrameAt(depth).steps.Reset(entries.values.count);
      WithKeys(*node.type, *array, [&](const auto* keys) {
        entries.values.ForEach([=](int64_t i, int64_t position) { steps[i] = keys[position]; });
      });
      entries.values = {0, entries.values.count, steps};
      return Descend(node.children[0], array->dictionary, entries, depth + 1);
    }
  }
}

Entries Shredder::DropNulls(const arrow::ArrayData& array, const Entries& entries, uint8_t level,
                            Frame& frame) {
  const uint8_t* validity = array.GetValues<uint8_t>(0, 0);  // None for the null type.
  uint8_t* definition = frame.definition.Reset(entries.count);
  int64_t* const steps = frame.steps.Reset(entries.values.count);
  int64_t* next = steps;
  const int64_t first = entries.values.first;
  if (validity && !entries.definition && !entries.values.steps) {
    next = SplitByValidity(validity, entries.values, level, frame.repetition, definition, steps);
  } else {
    if (entries.definition) std::memcpy(definition, entries.definition, entries.count);
    ForEachDefined(entries, [&](int64_t entry, int64_t position) {
      const int valid = validity && arrow::bit_util::GetBit(validity, position) ? 1 : 0;
      definition[entry] = level | (valid * kDefined);
      *next = position - first;
      next += valid;
    });
  }
  return {entries.count, definition, entries.repetition, {first, next - steps, steps}};
}

Entries Shredder::EnterLists(const Node& node, const arrow::ArrayData& array,
                             const Entries& entries, Frame& frame) {
  return WithRanges(*node.type, array, [&](const auto& range_at) {
    int64_t filled = 0;
    const Selection elements = SelectElements(entries.values, range_at, filled, frame.steps);
    const int64_t count = entries.count - filled + elements.count;
    uint8_t* definition = frame.definition.Reset(count);
    uint8_t* repetition = frame.repetition.Reset(count);
    std::memset(definition, kDefined, count);
    std::memset(repetition, node.repetition, count);

    // Only the first entry that each outer entry becomes differs from that fill.
    const uint8_t empty_level = node.null_level + (node.nullable ? 1 : 0);
    const Entries outer = entries;
    for (int64_t entry = 0, list = 0, next = 0; entry < outer.count; ++entry) {
      repetition[next] = outer.repetition ? outer.repetition[entry] : 0;
      if (outer.definition && outer.definition[entry] != kDefined) {
        definition[next++] = outer.definition[entry];
        continue;
      }
      const int64_t length = range_at(outer.values[list++]).count;
      const int empty = length == 0 ? 1 : 0;
      definition[next] = empty_level | (empty - 1);
      next += length + empty;
    }
    return Entries{count, count == elements.count ? nullptr : definition, repetition, elements};
  });
}

}  // namespace bowshot::parquet_format
