#pragma once

#include <cstddef>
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
    if (likely < size() && keys_[likely] == key) [[likely]] {
      return likely;
    }
    const auto found = numbers_.find(key);
    return found == numbers_.end() ? size() : found->second;
  }

  void Add(std::string_view key) { keys_.emplace_back(numbers_.emplace(key, size()).first->first); }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::unordered_map<std::string, size_t, Hash, std::equal_to<>> numbers_;
  std::vector<std::string_view> keys_;  // Of `numbers_`, whose nodes never move.
};

}  // namespace bowshot::json
