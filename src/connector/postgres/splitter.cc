#include "connector/postgres/splitter.h"

#include <charconv>

#include "connector/postgres/dialect.h"
#include "connector/postgres/page_ranges.h"
#include "core/strings.h"

namespace bowshot::postgres {
namespace {

constexpr std::string_view kHeaps = R"(
WITH RECURSIVE tree (oid) AS (
  SELECT {oid}::oid UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.oid)
SELECT amname, pg_relation_size(c.oid) / current_setting('block_size')::int, pg_table_size(c.oid)
FROM tree JOIN pg_class c ON c.oid = tree.oid LEFT JOIN pg_am ON pg_am.oid = c.relam
WHERE c.relkind <> 'p')";

// Returns what the planner expects a statement to cost, or nothing if it rejects it.
arrow::Result<std::optional<double>> CostOf(Connection& connection, const std::string& select) {
  ARROW_ASSIGN_OR_RAISE(const Rows plan, connection.Attempt("EXPLAIN " + select));
  if (!plan || plan.size() == 0) return std::nullopt;
  // The first line ends "(cost=0.00..35.50 rows=2550 width=4)".
  const std::string_view line = plan.View(0, 0);
  const size_t dots = line.rfind("..");
  if (dots == std::string_view::npos) return std::nullopt;
  double cost = 0;
  std::from_chars(line.data() + dots + 2, line.data() + line.size(), cost);
  return cost;
}

// Cutting does not pay when every split would repeat the same work: an index scan or a subquery of
// the condition, or before version 14 the scan of the whole table.
arrow::Result<bool> Pays(Connection& connection, const sql::Select& select,
                         const std::vector<Split>& splits) {
  ARROW_ASSIGN_OR_RAISE(const auto whole, CostOf(connection, SelectOf(select, {})));
  ARROW_ASSIGN_OR_RAISE(const auto smallest, CostOf(connection, SelectOf(select, splits.back())));
  return whole && smallest && *smallest * static_cast<double>(splits.size()) < 2 * *whole;
}

}  // namespace

arrow::Result<std::vector<Split>> CutTable(Connection& connection, const Relation& relation,
                                           const sql::Select& select, int threads) {
  ARROW_ASSIGN_OR_RAISE(const TextRows rows,
                        connection.catalog().Select(sql::Fill(kHeaps, {{"oid", relation.oid}})));
  std::vector<Heap> heaps;
  bool all_heaps = true;  // Foreign tables and other access methods have no pages to go by.
  for (const auto& row : rows) {
    all_heaps = all_heaps && row[0] == "heap";
    heaps.push_back({ParseInteger(row[1]).value_or(0), ParseInteger(row[2]).value_or(0)});
  }
  std::vector<Split> splits = CutIntoPageRanges(heaps, all_heaps ? threads : 1);
  if (splits.size() == 1) return splits;
  ARROW_ASSIGN_OR_RAISE(const bool pays, Pays(connection, select, splits));
  return pays ? splits : CutIntoPageRanges(heaps, 1);
}

std::string SelectOf(sql::Select select, const Split& split) {
  if (!split.token.empty()) select.conditions.push_back(split.token);
  return select.ToSql(ReadDialect());
}

}  // namespace bowshot::postgres
