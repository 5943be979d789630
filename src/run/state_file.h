#pragma once

#include <string>

#include <arrow/result.h>

#include "bowshot/copy.h"
#include "config/replication.h"
#include "config/stream.h"

namespace bowshot::run {

// The copy of a stream's watermark under SLING_STATE. It is written after the data, so it may lag
// but never lead, and it counts only when the target has no rows to tell. See
// docs/stored-formats.md.
class StateFile {
 public:
  static arrow::Result<StateFile> Of(const config::Replication& replication,
                                     const config::Stream& stream);

  // Returns nothing if there is none, or if it is that of another update key.
  arrow::Result<std::string> Read(const Monitor& monitor) const;
  arrow::Status Write(const std::string& watermark, const Monitor& monitor) const;

 private:
  std::string location_;
  std::string stream_;
  std::string update_key_;
};

}  // namespace bowshot::run
