#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include <arrow/io/type_fwd.h>
#include <arrow/result.h>

#include "core/context.h"

namespace bowshot {

// The bad rows of one attempt at a run, as JSON Lines. See docs/csv.md for the records. They are
// staged beside the file, which an attempt that commits replaces. Thread-safe.
class RejectFile final : public SideFile {
 public:
  // Returns the attempt's reject file, making it if need be.
  static arrow::Result<std::shared_ptr<RejectFile>> Of(Context& context, const std::string& path);

  RejectFile(Context& context, std::string path, std::shared_ptr<arrow::io::OutputStream> staged);
  ~RejectFile() override;

  arrow::Status Add(std::string_view file, int64_t line, std::string_view reason,
                    std::string_view row);
  arrow::Status Publish() override;

 private:
  Context& context_;
  const std::string path_;
  std::mutex mutex_;
  const std::shared_ptr<arrow::io::OutputStream> staged_;
};

}  // namespace bowshot
