#include "cli/show_text.h"

#include <algorithm>
#include <vector>

#include "cli/units.h"
#include "core/strings.h"

namespace bowshot::cli {
namespace {

using Row = std::vector<std::string>;

std::string Rows(int64_t count) { return ShowCount(count) + (count == 1 ? " row" : " rows"); }

// In characters, not bytes.
size_t Width(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

std::string FirstLine(std::string_view text) {
  return std::string(Trim(text).substr(0, Trim(text).find('\n')));
}

std::string EndText(const std::string& title, const Plan::End& end) {
  std::string text = title + ": " + end.name + "\n  lane: " + end.lane;
  if (!end.lane_reason.empty()) text += " (" + end.lane_reason + ")";
  for (const std::string& statement : end.statements) text += "\n  " + statement;
  return text;
}

std::string SplitsText(const Plan& plan) {
  constexpr size_t kShown = 8;
  std::string text = "Splits: " + ShowCount(std::ssize(plan.splits)) + ", for " +
                     std::to_string(plan.workers) + (plan.workers == 1 ? " worker" : " workers");
  for (size_t i = 0; i < std::min(kShown, plan.splits.size()); ++i) text += "\n  " + plan.splits[i];
  if (plan.splits.size() > kShown)
    text += "\n  and " + ShowCount(std::ssize(plan.splits) - int64_t{kShown}) + " more";
  return text;
}

}  // namespace

std::string AsTable(const std::vector<Row>& rows, std::string_view indent) {
  std::vector<size_t> widths(rows.empty() ? 0 : rows[0].size());
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], Width(row[i]));
  }
  std::vector<std::string> lines;
  for (const Row& row : rows) {
    std::string line(indent);
    for (size_t i = 0; i < row.size(); ++i)
      line.append(row[i]).append(widths[i] - Width(row[i]) + 2, ' ');
    lines.push_back(line.substr(0, line.find_last_not_of(' ') + 1));
  }
  return Join(lines, "\n");
}

std::string AsText(const run::StreamResult& stream) {
  using enum run::StreamResult::Outcome;
  if (stream.outcome != kSuccess)
    return (stream.outcome == kError ? "failed: " : "skipped: ") + stream.message;
  return Rows(stream.report.rows) + " to " + stream.object + " in " +
         ShowSeconds(stream.report.seconds);
}

std::string AsText(const run::RunReport& report) {
  using enum run::StreamResult::Outcome;
  std::vector<Row> rows = {{"stream", "object", "outcome", "rows", "time"}};
  for (const run::StreamResult& stream : report.streams) {
    rows.push_back({FirstLine(stream.name), stream.object, std::string(NameOf(stream.outcome)),
                    ShowCount(stream.report.rows), ShowSeconds(stream.report.seconds)});
  }
  return AsTable(rows) + "\n" + Rows(report.rows()) + " in " + ShowSeconds(report.seconds) +
         ". Streams: " + ShowCount(report.Count(kSuccess)) + " succeeded, " +
         ShowCount(report.Count(kError)) + " failed, " + ShowCount(report.Count(kSkipped)) +
         " skipped";
}

std::string AsText(const Report& report) {
  const double seconds = std::max(report.seconds, 1e-6);
  std::string text = "Copied " + Rows(report.rows) + " to " + report.plan.target.name + " in " +
                     ShowSeconds(seconds) + " (" + ShowBytes(report.bytes / seconds) + "/s)";
  std::vector<std::string> figures;
  for (const auto& [what, count] : report.counts) {
    const std::string_view unit = "bytes ";
    figures.push_back(what.starts_with(unit) ? ShowBytes(count) + " " + what.substr(unit.size())
                                             : what + ": " + ShowCount(count));
  }
  return figures.empty() ? text : text + "\n  " + Join(figures, ", ");
}

std::string AsText(const Plan& plan) {
  std::vector<Row> rows = {{"name", "source", "arrow", "target"}};
  for (const Plan::Column& column : plan.columns) {
    rows.push_back({column.name, column.source_type, column.arrow_type, column.target_type});
  }
  return EndText("Source", plan.source) + "\n\n" + EndText("Target", plan.target) + "\n\nColumns" +
         (plan.guessed ? " (some types are guesses, which the copy checks and widens):" : ":") +
         "\n" + AsTable(rows, "  ") + "\n\n" + SplitsText(plan);
}

std::string AsText(const Comparison& comparison) {
  if (comparison.differences.empty())
    return "Both sides hold the same " + Rows(comparison.source_rows);
  std::string text = "The two sides differ:";
  for (const auto& [column, reason] : comparison.differences) {
    text += "\n  " + (column.empty() ? "" : Quote(column) + ": ") + reason;
  }
  return text;
}

}  // namespace bowshot::cli
