#pragma once

#include <memory>

#include <arrow/result.h>

#include "connector/adbc/vendor.h"

namespace bowshot {
struct Location;
}

namespace bowshot::adbc {

// An opened database: a driver's handle, and what is known of what is behind it.
struct Site {
  enum class Use { kRead, kPlanLoad, kLoad };

  static arrow::Result<Site> Open(const Location& location, Use use, Context& context);

  // Thread-safe.
  arrow::Result<std::unique_ptr<Connection>> Connect(Context& context) const;

  std::shared_ptr<Handle> handle;
  std::shared_ptr<const Vendor> vendor;
};

}  // namespace bowshot::adbc
