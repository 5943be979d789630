#pragma once

#include <map>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "config/connection.h"
#include "config/environment.h"
#include "config/yaml.h"

namespace bowshot::config {

// Every connection that has a name. See docs/connections.md for where they come from.
class Connections {
 public:
  struct Entry {
    std::string origin;  // For people: a file's path, "built-in" or "environment".
    Node properties;
  };

  // Adds the `env` of the files that it reads to `environment`.
  static arrow::Result<Connections> Load(Environment& environment);

  // Takes each variable that holds a URL, or a map with `type` or `url`, as a connection.
  void AddVariables(const Environment::Values& variables);

  // By name, in upper case.
  const std::map<std::string, Entry>& entries() const { return entries_; }

  // `reference` holds a name, in any case, or a URL.
  arrow::Result<Connection> Find(const Node& reference) const;

 private:
  arrow::Status AddFile(const Node& file, Environment& environment);
  void Add(const std::string& name, std::string origin, Node properties);

  std::map<std::string, Entry> entries_;
};

// The file that `conns set` writes.
std::string OwnConnectionsFile(const Environment& environment);

// Returns a SOURCE or TARGET of `copy` with NAME or NAME/path resolved, and any other as it is.
arrow::Result<std::string> ResolveEnd(const std::string& text);

}  // namespace bowshot::config
