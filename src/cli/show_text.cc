#include "cli/show_text.h"

#include <algorithm>
#include <array>
#include <vector>

#include "cli/units.h"
#include "core/strings.h"

namespace bowshot::cli {
namespace {

using Row = std::array<std::string, 4>;

std::string Rows(int64_t count) { return ShowCount(count) + (count == 1 ? " row" : " rows"); }

std::string Aligned(const std::vector<Row>& rows) {
  std::array<size_t, 4> widths{};
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Row& row : rows) {
    text += "\n";
    for (size_t i = 0; i < row.size(); ++i) {
      text += "  " + row[i];
      if (i + 1 < row.size()) text.append(widths[i] - row[i].size(), ' ');
    }
  }
  return text;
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
         Aligned(rows) + "\n\n" + SplitsText(plan);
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
