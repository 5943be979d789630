#pragma once

#include <memory>
#include <mutex>
#include <string>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace bowshot {

struct Pass;

// Follows the highest value of one column as a pass is read. Must outlive the pass's readers.
class HighestKey {
 public:
  void Watch(Pass& pass, int column);

  // Empty if no value has been seen. Call when the readers are done.
  arrow::Result<std::string> Text() const;

 private:
  arrow::Status See(const std::shared_ptr<arrow::Array>& values);

  std::mutex mutex_;
  std::shared_ptr<arrow::Scalar> highest_;
};

}  // namespace bowshot
