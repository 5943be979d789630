#pragma once

#include <memory>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "core/options.h"

namespace bowshot {

class Catalog;
class Context;
class Source;
class Target;
struct Location;
struct ReadRequest;

struct TargetRequest {
  std::string table;     // `--into`, or else the name of the source's table or file.
  bool dry_run = false;  // No sink will be opened: create nothing and lock nothing.
};

// One kind of place that holds tables. Whatever it opens copies what it needs of the location
// and the request, and may keep the context.
struct Connector {
  // It holds named tables, runs `--query`, and applies `--select`, `--where`, `--limit` and key
  // ranges itself.
  bool pushdown = false;
  std::vector<OptionGroup> options;

  arrow::Result<std::unique_ptr<Source>> (*open_source)(const Location&, const ReadRequest&,
                                                        Context&) = nullptr;
  arrow::Result<std::unique_ptr<Target>> (*open_target)(const Location&, const TargetRequest&,
                                                        Context&) = nullptr;
  arrow::Result<std::unique_ptr<Catalog>> (*open_catalog)(const Location&, Context&) = nullptr;
};

}  // namespace bowshot
