#include "format/parquet/write/string_dictionary.h"

#include <array>

namespace bowshot::parquet_format {
namespace {

constexpr int kMostWords = 4;
constexpr size_t kBlockBytes = kMostWords * sizeof(uint64_t);

// From `kBlockBytes - length` on, this masks the bytes of a block that lie beyond `length`.
constexpr auto kMasks = [] {
  std::array<uint8_t, 2 * kBlockBytes> masks{};
  std::fill_n(masks.begin(), kBlockBytes, 0xFF);
  return masks;
}();

// A word of zeros adds nothing to a hash, so a string hashes alike however many words are read.
uint64_t Mix(uint64_t word, int index) {
  constexpr uint64_t kFactors[kMostWords] = {0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93,
                                             0xA3B195354A39B70D, 0xC2B2AE3D27D4EB4F};
  const __uint128_t product = __uint128_t{word} * kFactors[index];
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

uint64_t SlotOf(uint64_t hash, int bits) { return hash * 0xBF58476D1CE4E5B9 >> (64 - bits); }

uint64_t Hash(std::string_view value) {
  uint64_t hash = value.size();
  const auto add = [&](const void* block) {
    for (int i = 0; i < kMostWords; ++i) {
      hash += Mix(Load<uint64_t>(static_cast<const char*>(block) + i * 8), i);
    }
  };
  if (value.size() < kBlockBytes) {
    char padded[kBlockBytes] = {};
    value.copy(padded, kBlockBytes);
    add(padded);
    return hash;
  }
  for (size_t done = 0; done + kBlockBytes < value.size(); done += kBlockBytes) {
    add(value.data() + done);
    hash = Mix(hash, 0);
  }
  add(value.data() + value.size() - kBlockBytes);
  return hash;
}

uint64_t Head(std::string_view value) {
  if (value.size() >= sizeof(uint64_t)) return Load<uint64_t>(value.data());
  uint64_t head = 0;
  value.copy(reinterpret_cast<char*>(&head), sizeof(head));
  return head;
}

}  // namespace

template <int kWords>
int64_t StringDictionary::EncodeKnown(const Strings& strings, int64_t next, uint32_t* keys) const {
  const auto [data, offsets, count, readable] = strings;
  const Strings known = values_.view();
  const Slot* slots = slots_.data();
  const int bits = bits_;
  const uint64_t last_slot = slots_.size() - 1;
  for (; next < count; ++next) {
    const int64_t start = offsets[next];
    const auto length = static_cast<uint32_t>(offsets[next + 1] - start);
    if (length > kWords * 8 || start > readable - kWords * 8) [[unlikely]] {
      return next;
    }
    const uint8_t* masks = kMasks.data() + kBlockBytes - length;
    const auto word = [masks](const uint8_t* value, int i) {
      return Load<uint64_t>(value + i * 8) & Load<uint64_t>(masks + i * 8);
    };
    uint64_t hash = length;
#pragma GCC unroll 4
    for (int i = 0; i < kWords; ++i) hash += Mix(word(data + start, i), i);

    for (uint64_t at = SlotOf(hash, bits);; at = (at + 1) & last_slot) {
      const Slot& slot = slots[at];
      uint64_t difference = (slot.head ^ word(data + start, 0)) | (slot.length ^ length);
#pragma GCC unroll 4
      for (int i = 1; i < kWords; ++i) {
        difference |= word(known.data + known.offsets[slot.key], i) ^ word(data + start, i);
      }
      if (difference == 0) [[likely]] {
        keys[next] = slot.key;
        break;
      }
      if (slot.length == kEmpty) return next;
    }
  }
  return next;
}

void StringDictionary::Encode(const Strings& strings, uint32_t* keys) {
  for (int64_t next = 0; next < strings.count;) {
    keys[next] = KeyOf(strings[next]);
    ++next;
    if (longest_ <= 8) {
      next = EncodeKnown<1>(strings, next, keys);
    } else if (longest_ <= 16) {
      next = EncodeKnown<2>(strings, next, keys);
    } else if (longest_ <= 24) {
      next = EncodeKnown<3>(strings, next, keys);
    } else {
      next = EncodeKnown<kMostWords>(strings, next, keys);
    }
  }
}

uint32_t StringDictionary::KeyOf(std::string_view value) {
  // A collision costs a mispredicted branch, so small tables are kept emptier.
  if (size() * (bits_ < 12 ? 8 : 2) >= slots_.size()) Grow();
  Slot& slot = Probe(value);
  if (slot.length == kEmpty) {
    slot = {Head(value), static_cast<uint32_t>(value.size()), static_cast<uint32_t>(size())};
    values_.Push(value);
    longest_ = std::max(longest_, value.size());
  }
  return slot.key;
}

StringDictionary::Slot& StringDictionary::Probe(std::string_view value) const {
  const uint64_t head = Head(value);
  for (uint64_t at = SlotOf(Hash(value), bits_);; at = (at + 1) & (slots_.size() - 1)) {
    Slot& slot = slots_[static_cast<int64_t>(at)];
    if (slot.length == kEmpty) return slot;
    if (slot.head == head && slot.length == value.size() && values_.view()[slot.key] == value) {
      return slot;
    }
  }
}

void StringDictionary::Grow() {
  bits_ = bits_ == 0 ? 8 : bits_ + (bits_ < 14 ? 2 : 1);
  const int64_t count = int64_t{1} << bits_;
  std::fill_n(slots_.Reset(count), count, Slot{});
  const Strings known = values_.view();
  for (int64_t key = 0; key < known.count; ++key) {
    const std::string_view value = known[key];
    Probe(value) = {Head(value), static_cast<uint32_t>(value.size()), static_cast<uint32_t>(key)};
  }
}

}  // namespace bowshot::parquet_format
