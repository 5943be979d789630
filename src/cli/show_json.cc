#include "cli/show_json.h"

#include <utility>
#include <vector>

#include "core/strings.h"
#include "core/text/column_printer.h"

namespace bowshot::cli {
namespace {

// Keys, with values that are JSON already.
using Members = std::vector<std::pair<std::string, std::string>>;

std::string String(std::string_view text) {
  TextBuffer json;
  PrintJsonString(text, json);
  return std::string(json.view());
}

std::string Boolean(bool value) { return value ? "true" : "false"; }

std::string Object(const Members& members) {
  std::vector<std::string> parts;
  for (const auto& [key, value] : members) parts.push_back(String(key) + ":" + value);
  return "{" + Join(parts, ",") + "}";
}

template <typename Item, typename ToJson>
std::string Array(const std::vector<Item>& items, ToJson to_json) {
  std::vector<std::string> parts;
  parts.reserve(items.size());
  for (const Item& item : items) parts.push_back(to_json(item));
  return "[" + Join(parts, ",") + "]";
}

std::string EndJson(const Plan::End& end) {
  return Object({{"name", String(end.name)},
                 {"lane", String(end.lane)},
                 {"lane_reason", String(end.lane_reason)},
                 {"statements", Array(end.statements, String)}});
}

std::string ColumnJson(const Plan::Column& column) {
  return Object({{"name", String(column.name)},
                 {"source_type", String(column.source_type)},
                 {"arrow_type", String(column.arrow_type)},
                 {"target_type", String(column.target_type)}});
}

std::string DifferenceJson(const Comparison::Difference& difference) {
  return Object({{"column", difference.column.empty() ? "null" : String(difference.column)},
                 {"reason", String(difference.reason)}});
}

}  // namespace

std::string AsJson(const Report& report) {
  Members counts;
  for (const auto& [what, count] : report.counts) counts.emplace_back(what, std::to_string(count));
  return Object({{"rows", std::to_string(report.rows)},
                 {"bytes", std::to_string(report.bytes)},
                 {"seconds", std::to_string(report.seconds)},
                 {"watermark", report.watermark.empty() ? "null" : String(report.watermark)},
                 {"counts", Object(counts)},
                 {"plan", AsJson(report.plan)}});
}

std::string AsJson(const Plan& plan) {
  return Object({{"source", EndJson(plan.source)},
                 {"target", EndJson(plan.target)},
                 {"columns", Array(plan.columns, ColumnJson)},
                 {"guessed", Boolean(plan.guessed)},
                 {"splits", Array(plan.splits, String)},
                 {"workers", std::to_string(plan.workers)}});
}

std::string AsJson(const Comparison& comparison) {
  return Object({{"equal", Boolean(comparison.differences.empty())},
                 {"source_rows", std::to_string(comparison.source_rows)},
                 {"target_rows", std::to_string(comparison.target_rows)},
                 {"differences", Array(comparison.differences, DifferenceJson)}});
}

std::string AsJson(const arrow::Status& error) {
  return Object({{"error", String(error.message())}});
}

}  // namespace bowshot::cli
