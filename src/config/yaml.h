#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

namespace bowshot::config {

// A value of a YAML or JSON file, which remembers where it was written.
struct Node {
  enum class Kind { kNull, kScalar, kList, kMap };

  Kind kind = Kind::kNull;
  std::string key;  // In the map that holds it.
  std::string text;
  std::vector<Node> items;  // Of a list or a map, in the file's order.
  std::string file;
  int line = 0;  // From 1; 0 for what is not in a file.

  // Aliases and merge keys are resolved. A repeated key is an error.
  static arrow::Result<Node> Parse(const std::string& yaml, const std::string& file);
  static arrow::Result<Node> Load(const std::string& path);

  bool is_null() const { return kind == Kind::kNull; }

  // Returns a null node for a key that is not there.
  const Node& operator[](std::string_view name) const;
  // Adds `member` to this map, in place of any with its key.
  void Set(Node member);

  // Each takes null as empty, and says where the value is if it is of another kind.
  arrow::Result<std::string> Text() const;
  arrow::Result<bool> Flag() const;
  arrow::Result<std::vector<std::string>> Texts() const;  // A list, or one text.
  arrow::Status ExpectMap() const;

  // Refuses a key of this map that is not among `known`, and suggests the nearest.
  arrow::Status CheckKeys(std::span<const std::string> known) const;

  // Returns a usage error that begins with the file and line.
  arrow::Status Problem(const std::string& message) const;
  std::string Place() const;
};

// Returns a scalar that was given on the command line.
Node Given(std::string key, std::string text);

arrow::Result<std::string> ReadFile(const std::string& path);

}  // namespace bowshot::config
