// CopyTables() of run.h.

#include <set>

#include <arrow/util/uri.h>

#include "core/error.h"
#include "core/location.h"
#include "core/strings.h"
#include "core/wildcard.h"
#include "engine/ends.h"
#include "engine/inspect.h"
#include "run/session.h"
#include "sql/table.h"

namespace bowshot::run {
namespace {

// One file for each table, or a folder if the job writes parts.
std::string FileTarget(const Job& job, const Location& folder, const std::string& table) {
  const auto option = [&](const char* name, const char* otherwise) {
    const auto found = job.options.find(name);
    return found == job.options.end() ? otherwise : Lower(found->second);
  };
  std::string name;
  for (const char c : table) {
    const bool special = std::string_view("/%*?[").find(c) != std::string_view::npos;
    name += special ? arrow::util::UriEscape({&c, 1})
                    : (c == '.' && name.empty() ? "%2E" : std::string{c});
  }
  const bool adds =
      job.mode == Mode::kAppend || job.mode == Mode::kIncremental || job.mode == Mode::kSnapshot;
  const bool parts = adds || job.options.contains("partition-by") ||
                     job.options.contains("file-max-rows") ||
                     job.options.contains("file-max-bytes");
  const std::string format = option("format", "parquet");
  const std::string codec =
      format == "parquet" || format == "arrow" ? "" : option("compression", "");
  name += parts ? "/" : "." + format + (codec == "gzip" ? ".gz" : (codec == "zstd" ? ".zst" : ""));
  return Beneath(folder, name);
}

arrow::Result<std::vector<CatalogEntry>> MatchingTables(const Job& job, Catalog& catalog,
                                                        bool ignoring_case) {
  ARROW_ASSIGN_OR_RAISE(auto pattern, sql::TableName::Parse(job.table));
  if (pattern.schema.empty()) {
    ARROW_ASSIGN_OR_RAISE(pattern.schema, catalog.sql()->DefaultSchema());
  }
  ARROW_ASSIGN_OR_RAISE(auto tables, catalog.List());
  std::erase_if(tables, [&](const CatalogEntry& entry) {
    return entry.kind != "table" || !MatchesWildcard(pattern.schema, entry.schema) ||
           !MatchesWildcard(pattern.name, entry.name);
  });
  if (tables.empty()) return arrow::Status::Invalid("no table matches ", job.table);
  std::set<std::string> names;
  for (const CatalogEntry& table : tables) {
    if (!names.insert(ignoring_case ? Lower(table.name) : table.name).second)
      return UsageError("several tables would be named " + Quote(table.name) +
                        ". Copy them one by one");
  }
  return tables;
}

}  // namespace

arrow::Result<RunReport> CopyTables(const Job& job, const RunMonitor& monitor) {
  Context context(job);
  ARROW_ASSIGN_OR_RAISE(const Ends ends, Ends::Of(context));
  const Location& target = ends.target.location;
  const bool to_database = ends.target.connector->pushdown;
  if (!to_database && !target.path.ends_with('/'))
    return UsageError("several tables need a database, or a folder: end the target with /");

  const config::RunSettings settings{.threads = job.threads, .memory = job.memory};
  Session session(settings, monitor);
  ARROW_ASSIGN_OR_RAISE(const auto catalog, OpenCatalog::Of(job.source, session.MonitorOf("")));
  std::vector<CatalogEntry> tables;
  Options::Values snapshot;
  // Such a database has one writer at a time, and takes names in any letter case.
  const bool embedded = target.scheme == "sqlite" || target.scheme == "duckdb";
  ARROW_RETURN_NOT_OK(catalog->Use([&](Catalog& source) {
    ARROW_ASSIGN_OR_RAISE(const auto held, source.sql()->HoldSnapshot());
    snapshot.insert(held.begin(), held.end());
    return MatchingTables(job, source, embedded).Value(&tables);
  }));

  RunReport report;
  std::vector<Job> jobs(tables.size(), job);
  std::vector<Footprint> footprints;
  for (size_t i = 0; i < tables.size(); ++i) {
    const auto& [schema, name, kind] = tables[i];
    jobs[i].table = (schema.empty() ? "" : Quote(schema) + ".") + Quote(name);
    if (to_database) {
      jobs[i].into = (job.into.empty() ? "" : job.into + ".") + Quote(name);
    } else {
      jobs[i].target = FileTarget(job, target, name);
    }
    report.streams.push_back({Join(std::vector{schema, name}, "."),
                              to_database ? (job.into.empty() ? "" : job.into + ".") + name
                                          : Location::Parse(jobs[i].target)->display});
    footprints.push_back({.writes = embedded ? target.path : ""});
  }
  session.RunStreams(footprints, report, [&](size_t i, StreamResult& result) {
    return session.Copy(jobs[i], snapshot, result);
  });
  session.Close(report);
  return report;
}

}  // namespace bowshot::run
