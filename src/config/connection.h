#pragma once

#include <string>
#include <string_view>

#include <arrow/result.h>

#include "config/yaml.h"

namespace bowshot::config {

// A database or a store of files, described by Sling's properties or by a URL.
struct Connection {
  std::string name;
  std::string type;  // Sling's: "postgres", "s3", "file"...
  bool is_database = false;
  std::string schema;    // For tables named without one. Empty for the database's default.
  std::string database;  // Or the bucket or container.
  std::string account;

  // Refuses a type or a property that is not supported.
  static arrow::Result<Connection> Of(const std::string& name, const Node& properties);

  // Returns the type that the properties give or imply, or nothing.
  static std::string TypeOf(const Node& properties);
  static bool Supports(std::string_view type);

  // Returns a job's SOURCE or TARGET, secrets and all: the database, or `path` in the store.
  std::string Locate(std::string_view path = "") const;

  std::string base;   // The URL up to a store's path.
  std::string query;  // The rest of it, from the "?".
};

}  // namespace bowshot::config
