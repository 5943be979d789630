#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <arrow/type_fwd.h>

namespace bowshot {

// Returns a hash of each value of an array of a PlainType(). It depends on the value alone, not on
// offsets or on what lies under a NULL. Every NaN hashes alike, and JSON by its meaning.
std::vector<uint64_t> HashValues(const arrow::Array& values);

// Ignores white space, the order of keys and the spelling of numbers and escapes, as a database
// that stores JSON parsed does. Text that is not JSON hashes as its bytes.
uint64_t HashJson(std::string_view text);

uint64_t HashBytes(std::string_view bytes);

// Folds `next` into `hash`. The order of folding matters.
inline uint64_t Fold(uint64_t hash, uint64_t next) {
  uint64_t x = (hash ^ (hash >> 29)) * 0x9E3779B97F4A7C15ULL + next;
  x = (x ^ (x >> 32)) * 0xD6E8FEB86659FD93ULL;
  return x ^ (x >> 32);
}

}  // namespace bowshot
