#pragma once

#include <string>

#include <arrow/result.h>

#include "core/location.h"

namespace bowshot::sqlite {

// Returns the file's absolute path without links. SQLite cannot take that for a URI or :memory:.
arrow::Result<std::string> PathOf(const Location& location);

// See TargetTraits::resource.
std::string ResourceOf(const std::string& path, const std::string& table);

}  // namespace bowshot::sqlite
