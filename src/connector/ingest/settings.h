#pragma once

#include <string>

#include <arrow/result.h>

#include "bowshot/ingest.h"
#include "core/options.h"

namespace bowshot {
class Context;
struct Location;
}  // namespace bowshot

namespace bowshot::ingest {

OptionGroup TargetOptions();

// What a copy's URL, flags and environment say about its stream.
struct TargetSettings {
  Destination destination;
  ArrowOptions options;
  bool zerobus = false;

  // Also tells the context the secrets.
  static arrow::Result<TargetSettings> Of(const Location& location, const std::string& table,
                                          Context& context);
};

}  // namespace bowshot::ingest
