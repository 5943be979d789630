#pragma once

#include <cstddef>
#include <cstring>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace bowshot::json {

// Numbers keys in the order in which they are added.
class KeyIndex {
 public:
  KeyIndex() = default;
  KeyIndex(KeyIndex&&) = default;
  KeyIndex& operator=(KeyIndex&&) = default;

  size_t size() const { return keys_.size(); }
  std::string_view operator[](size_t number) const { return keys_[number]; }

  // Returns size() for a new key. Objects mostly list their keys in one order, so trying the
  // `likely` one first spares nearly all hashing.
  size_t Find(std::string_view key, size_t likely) const {
    if (likely < size() && Equal(keys_[likely], key)) [[likely]] {
      return likely;
    }
    const auto found = numbers_.find(key);
    return found == numbers_.end() ? size() : found->second;
  }

  void Add(std::string_view key) { keys_.emplace_back(numbers_.emplace(key, size()).first->first); }

 private:
  // Compares the first and the last bytes, which is all of a usual key, without a call.
  static bool Equal(std::string_view a, std::string_view b) {
    const size_t size = a.size();
    const auto same_ends = [&](size_t bytes) {
      return std::memcmp(a.data(), b.data(), bytes) == 0 &&
             std::memcmp(&a[size - bytes], &b[size - bytes], bytes) == 0;
    };
    if (size != b.size()) return false;
    if (size >= 8) return size <= 16 ? same_ends(8) : a == b;
    if (size >= 4) return same_ends(4);
    return size >= 2 ? same_ends(2) : size == 0 || a[0] == b[0];
  }

  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::unordered_map<std::string, size_t, Hash, std::equal_to<>> numbers_;
  std::vector<std::string_view> keys_;  // Of `numbers_`, whose nodes never move.
};

}  // namespace bowshot::json
