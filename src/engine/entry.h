#pragma once

#include <functional>
#include <optional>
#include <utility>

#include <arrow/result.h>

#include "bowshot/copy.h"
#include "core/context.h"
#include "core/parallel.h"
#include "engine/column_names.h"

namespace bowshot {

// The edge of every public call: runs `body` with a new context, and lets no exception and no
// secret out.
template <typename T>
arrow::Result<T> Enter(const Job& job, const Monitor& monitor, const Commons& commons,
                       const std::function<arrow::Result<T>(Context&)>& body) {
  Context context(WithTargetKeys(job), monitor, commons);
  std::optional<T> value;
  const arrow::Status status =
      RunTogether(context, 1, [&](int) { return body(context).Value(&value); });
  if (status.ok()) return std::move(*value);
  // Whatever was cut short fails in words of its own.
  if (monitor.stop.stop_requested()) return arrow::Status::Cancelled("stopped");
  return context.Redact(status);
}

}  // namespace bowshot
