#include "cli/show_json.h"

#include "core/json_text.h"

namespace bowshot::cli {
namespace {

using namespace json_text;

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
  return Object(
      {{"column", StringOrNull(difference.column)}, {"reason", String(difference.reason)}});
}

std::string CountsJson(const Report& report) {
  Members counts;
  for (const auto& [what, count] : report.counts) counts.emplace_back(what, std::to_string(count));
  return Object(counts);
}

Members Figures(const Report& report) {
  return {{"rows", std::to_string(report.rows)},
          {"bytes", std::to_string(report.bytes)},
          {"seconds", std::to_string(report.seconds)},
          {"watermark", StringOrNull(report.watermark)},
          {"counts", CountsJson(report)}};
}

std::string StreamJson(const run::StreamResult& stream) {
  Members members = Figures(stream.report);
  members.insert(members.begin(), {{"name", String(stream.name)},
                                   {"object", String(stream.object)},
                                   {"status", String(NameOf(stream.outcome))},
                                   {"message", StringOrNull(stream.message)},
                                   {"attempts", std::to_string(stream.attempts)}});
  return Object(members);
}

}  // namespace

std::string AsJson(const Report& report) {
  Members members = Figures(report);
  members.emplace_back("plan", AsJson(report.plan));
  return Object(members);
}

std::string AsJson(const run::RunReport& report) {
  return Object({{"succeeded", Boolean(report.succeeded())},
                 {"error", StringOrNull(report.error)},
                 {"rows", std::to_string(report.rows())},
                 {"seconds", std::to_string(report.seconds)},
                 {"streams", Array(report.streams, StreamJson)}});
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
