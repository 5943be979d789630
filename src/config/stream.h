#pragma once

#include <string>
#include <vector>

#include <arrow/result.h>

#include "bowshot/job.h"
#include "config/variables.h"
#include "core/options.h"

namespace bowshot::config {

struct Replication;
struct StreamSpec;

// What a stream reads, once its wildcard is matched.
struct Origin {
  std::string name;  // Of the stream.
  std::string schema;
  std::string table;  // Empty for a query or for files.
  std::string path;   // For files.
  bool matched = false;
};

// One copy of a replication.
struct Stream {
  const StreamSpec* spec = nullptr;
  std::string name;
  std::string object;  // The table or path, for people.
  std::string object_schema;
  std::string object_table;
  bool shares_columns = false;

  Job job;  // Its SQL still holds variables, since hooks may yet set them.
  Options::Values presets;
  Variables variables;  // Its own: the stream's and the object's.

  // Texts of which one begins with the other stand for the same data.
  std::string reads;
  std::string writes;

  static arrow::Result<Stream> Of(const Replication& replication, const StreamSpec& spec,
                                  const Origin& origin, const Variables& shared);
};

// Returns the variables of the run as a whole: connections, clock and environment.
Variables RunVariables(const Replication& replication, const std::string& target_schema);

// Returns the same for two spellings of one path or URL; for a glob, how all its matches begin.
std::string FileKey(const std::string& url);

// Returns the SQL in `text`, or in the file that it names as file://PATH.
arrow::Result<std::string> SqlOf(const std::string& text);

}  // namespace bowshot::config
