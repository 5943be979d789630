#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "bowshot/job.h"
#include "config/hook.h"
#include "config/yaml.h"
#include "core/options.h"

namespace bowshot::config {

// One entry under `streams`, with the defaults merged in and checked. It may stand for many
// streams, and its texts still hold their variables.
struct StreamSpec {
  Node place;  // Its key is the stream's name.
  std::string id;
  std::vector<std::string> tags;
  bool disabled = false;
  bool single = false;

  std::string object;
  Job job;  // Without its ends and tables. Mode::kCreate stands for a mode not given.
  Options::Values presets;  // Sling's defaults, where they are not ours. See CopyStream().
  std::vector<std::string> table_key;
  bool skip_if_exists = false;
  std::string post_sql;
  std::vector<Hook> pre;
  std::vector<Hook> post;

  // `columns` and `transforms` were written for several streams, which need not have them all.
  bool shares_columns = false;
  std::vector<std::string> notices;  // Of keys that have no effect.

  static arrow::Result<StreamSpec> Parse(const Node& stream, const Node& defaults);
};

// One key of a stream, of its `source_options` or of its `target_options`.
struct Setting {
  std::string_view key;
  std::string_view types;  // JSON Schema's, such as "string,array". Empty if not supported.
  std::string_view help;
  arrow::Status (*apply)(const Setting&, const Node&, StreamSpec&) = nullptr;
  std::string_view option = {};  // The Job::options name that `apply` sets, if one.
};

std::span<const Setting> StreamSettings();
std::span<const Setting> SourceSettings();
std::span<const Setting> TargetSettings();

// Applies each member of `map`, and refuses one that is unknown or not supported.
arrow::Status ApplySettings(std::span<const Setting> settings, const Node& map, StreamSpec& spec);

}  // namespace bowshot::config
