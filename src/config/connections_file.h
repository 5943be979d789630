#pragma once

#include <string>

#include <arrow/status.h>

#include "config/yaml.h"

namespace bowshot::config {

// Both replace the file atomically with one that only its owner can read. The lines of other
// connections stay as they are, comments included.

// Adds `properties` to those that the connection has in the file.
arrow::Status SetConnection(const std::string& path, const std::string& name,
                            const Node& properties);
arrow::Status UnsetConnection(const std::string& path, const std::string& name);

}  // namespace bowshot::config
