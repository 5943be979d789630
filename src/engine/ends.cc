#include "engine/ends.h"

#include <filesystem>
#include <utility>

#include "core/context.h"
#include "core/error.h"
#include "core/strings.h"

namespace bowshot {
namespace {

constexpr int kMaxThreads = 1024;
constexpr int64_t kLeastMemory = 8 << 20;

// Drops the schema from a table's name, and keeps its quotes.
std::string Unqualified(std::string_view table) {
  size_t start = 0;
  bool quoted = false;
  for (size_t i = 0; i < table.size(); ++i) {
    if (table[i] == '"' || table[i] == '`') quoted = !quoted;
    if (table[i] == '.' && !quoted) start = i + 1;
  }
  return std::string(table.substr(start));
}

// "exports/orders.csv.gz", "orders/" and "orders/*.csv" all give "orders".
std::string TableNamedAfter(const std::filesystem::path& path) {
  std::filesystem::path name;
  for (const auto& part : path.lexically_normal().relative_path()) {
    if (part.string().find_first_of("*?[") != std::string::npos) break;
    if (!part.empty() && part != "." && part != ".." && part != "-") name = part;
  }
  if (const std::string suffix = Lower(name.extension().string());
      suffix == ".gz" || suffix == ".zst") {
    name = name.stem();
  }
  const std::string stem = name.stem().string();
  return stem.find_first_of(".\"`") == std::string::npos ? stem : Quote(stem);
}

arrow::Status CheckJob(const Job& job, const Endpoint& source, const Endpoint& target) {
  const bool has_table = !job.table.empty();
  const bool has_query = !job.query.empty();
  const bool has_key = !job.primary_key.empty();
  const bool has_cursor = !job.update_key.empty();
  const bool incremental = job.mode == Mode::kIncremental;
  const bool backfill = job.mode == Mode::kBackfill;
  const bool from_database = source.connector->pushdown;

  const std::pair<bool, const char*> faults[] = {
      {has_table && has_query, "give --table or --query, not both"},
      {from_database && !has_table && !has_query, "say what to read, with --table or --query"},
      {!from_database && (has_table || has_query),
       "--table and --query are for a database source. For files there are --select and --where"},
      {!target.connector->pushdown && !job.into.empty(), "--into is for a database target"},
      {job.limit.value_or(0) < 0 || job.offset < 0, "--limit and --offset cannot be negative"},
      {job.threads < 0 || job.threads > kMaxThreads, "--threads takes 1 to 1024"},
      {job.memory != 0 && job.memory < kLeastMemory, "--memory must be 8MiB or more"},
      {incremental && !has_key && !has_cursor,
       "--mode incremental needs --primary-key, --update-key or both"},
      {backfill && !(has_key && has_cursor && job.range.size() == 2),
       "--mode backfill needs --primary-key, --update-key and --range FIRST,LAST"},
      {!backfill && !job.range.empty(), "--range is for --mode backfill"},
      {has_cursor && !has_key && !incremental,
       "--update-key is for --mode incremental or backfill"},
      {!job.look_back.empty() && !(incremental && has_cursor),
       "--look-back is for --mode incremental with --update-key"},
      {!job.watermark.empty() && !(incremental && has_cursor),
       "--watermark is for --mode incremental with --update-key"},
      // A database reads a limited load in the order of the update key.
      {incremental && has_cursor && (job.offset > 0 || (job.limit && !(from_database && has_key))),
       "with --update-key, --offset is not possible and --limit needs a database source and "
       "--primary-key: the watermark would pass rows that were never read"},
  };
  for (const auto& [present, message] : faults) {
    if (present) return UsageError(message);
  }
  return arrow::Status::OK();
}

arrow::Result<std::string> TargetTable(const Job& job, const Endpoint& source,
                                       const Endpoint& target) {
  if (!target.connector->pushdown || !job.into.empty()) return job.into;
  std::string table =
      source.connector->pushdown ? Unqualified(job.table) : TableNamedAfter(source.location.path);
  if (table.empty()) return UsageError("name the target table with --into");
  return table;
}

}  // namespace

arrow::Result<Ends> Ends::Of(Context& context) {
  const Job& job = context.job();
  Ends ends;
  ARROW_ASSIGN_OR_RAISE(ends.source, Endpoint::Of(job.source, context));
  ARROW_ASSIGN_OR_RAISE(ends.target, Endpoint::Of(job.target, context));
  ARROW_RETURN_NOT_OK(context.options().Validate(AllOptions()));
  ARROW_RETURN_NOT_OK(CheckJob(job, ends.source, ends.target));
  ARROW_ASSIGN_OR_RAISE(ends.target_table, TargetTable(job, ends.source, ends.target));
  return ends;
}

}  // namespace bowshot
