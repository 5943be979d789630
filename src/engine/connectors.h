#pragma once

#include <vector>

#include <arrow/result.h>

#include "bowshot/job.h"
#include "core/connector.h"
#include "core/location.h"

namespace bowshot {

// A source or target of a job, with the connector that serves it.
struct Endpoint {
  Location location;
  const Connector* connector = nullptr;

  // Also tells the context the location's secrets.
  static arrow::Result<Endpoint> Of(std::string_view text, Context& context);
};

// The options of every connector, format and load mode.
const std::vector<OptionGroup>& AllOptions();

}  // namespace bowshot
