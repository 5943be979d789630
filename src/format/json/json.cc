#include "format/json/json.h"

#include "format/json/encoding.h"
#include "format/json/source.h"

namespace bowshot {

const Format& JsonLinesFormat() {
  static const Format format{.name = "jsonl",
                             .extensions = {".jsonl", ".ndjson", ".jsonlines"},
                             .outer_compression = true,
                             .open = json::OpenSource,
                             .encode = json::EncodeLines};
  return format;
}

const Format& JsonFormat() {
  static const Format format{.name = "json",
                             .extensions = {".json"},
                             .outer_compression = true,
                             .open = json::OpenSource,
                             .encode = json::EncodeArray};
  return format;
}

std::vector<OptionGroup> JsonOptions() {
  static constexpr Option kOptions[] = {json::kJsonRows, json::kJsonColumn, json::kFlatten,
                                        json::kFlattenDepth, json::kDuplicateKeys};
  return {{"Reading JSON", kOptions}};
}

}  // namespace bowshot
