#include "run/run.h"

#include <algorithm>
#include <map>

#include "config/expand.h"
#include "core/strings.h"
#include "engine/ends.h"
#include "engine/inspect.h"
#include "run/hooks.h"
#include "run/run_stream.h"
#include "run/session.h"

namespace bowshot::run {
namespace {

using config::Replication;
using config::Stream;
using config::Variables;

// Asks each question of the databases and stores once.
class Lookups {
 public:
  explicit Lookups(Session& session) : session_(session) {}

  arrow::Result<std::vector<CatalogEntry>> List(const std::string& location) {
    if (!listings_.contains(location)) {
      ARROW_ASSIGN_OR_RAISE(auto entries,
                            ListPlace(location, session_.MonitorOf(""), session_.commons()));
      listings_[location] = std::move(entries);
    }
    return listings_[location];
  }

  arrow::Result<std::string> DefaultSchema(const config::Connection& connection) {
    if (!connection.schema.empty() || !connection.is_database) return connection.schema;
    if (connection.type == "sqlite" || connection.type == "duckdb")
      return "main";  // The file need not exist.
    if (!schemas_.contains(connection.base)) {
      ARROW_ASSIGN_OR_RAISE(
          const auto catalog,
          OpenCatalog::Of(connection.Locate(), session_.MonitorOf(""), session_.commons()));
      ARROW_RETURN_NOT_OK(catalog->UseSql(
          [&](SqlCatalog& sql) { return sql.DefaultSchema().Value(&schemas_[connection.base]); }));
    }
    return schemas_[connection.base];
  }

 private:
  Session& session_;
  std::map<std::string, std::vector<CatalogEntry>> listings_;
  std::map<std::string, std::string> schemas_;
};

// Also refuses what is wrong with any stream's job, so that none runs.
arrow::Result<std::vector<Stream>> Expand(const Replication& replication,
                                          const Variables& variables, Lookups& lookups,
                                          const Monitor& monitor) {
  const config::SourceListing source{
      [&](const std::string& location) { return lookups.List(location); },
      [&] { return lookups.DefaultSchema(replication.source); }};
  std::vector<std::string> notices;
  ARROW_ASSIGN_OR_RAISE(auto streams, ExpandStreams(replication, variables, source, notices));
  for (const std::string& notice : notices) monitor.notice(notice);
  for (const Stream& stream : streams) {
    Context context(stream.job);
    if (const auto ends = Ends::Of(context); !ends.ok())
      return stream.spec->place.Problem(ends.status().message());
  }
  return streams;
}

Footprint FootprintOf(const Stream& stream) {
  const config::StreamSpec& spec = *stream.spec;
  const bool hooks = std::ranges::any_of(spec.pre, &config::Hook::reaches_out) ||
                     std::ranges::any_of(spec.post, &config::Hook::reaches_out);
  return {stream.reads, stream.writes,
          hooks || !spec.post_sql.empty() || stream.job.options.contains("pre-sql")};
}

void SetTotals(const RunReport& report, Variables& variables) {
  using enum StreamResult::Outcome;
  int64_t bytes = 0;
  for (const StreamResult& stream : report.streams) bytes += stream.report.bytes;
  variables.Set("execution.total_rows", std::to_string(report.rows()));
  variables.Set("execution.total_bytes", std::to_string(bytes));
  variables.Set("execution.duration", std::to_string(static_cast<int64_t>(report.seconds)));
  variables.Set("execution.status.count", std::to_string(report.streams.size()));
  for (const auto outcome : {kSuccess, kError, kSkipped}) {
    variables.Set("execution.status." + std::string(NameOf(outcome)),
                  std::to_string(report.Count(outcome)));
  }
}

std::string RowCountFault(const std::string& expected, int64_t rows) {
  if (expected.empty()) return "";
  const bool holds = expected.starts_with('>') ? rows > *ParseInteger(expected.substr(1))
                                               : rows == *ParseInteger(expected);
  return holds
             ? ""
             : "SLING_ROW_CNT is " + expected + ", but " + std::to_string(rows) + " rows were read";
}

}  // namespace

arrow::Result<RunReport> Run(const Replication& replication, const RunMonitor& run_monitor) {
  Session session(replication.settings, run_monitor);
  const Monitor monitor = session.MonitorOf("");
  for (const std::string& notice : replication.notices) monitor.notice(notice);
  Lookups lookups(session);
  ARROW_ASSIGN_OR_RAISE(const std::string target_schema, lookups.DefaultSchema(replication.target));
  Variables shared = RunVariables(replication, target_schema);
  shared.Set("execution.id", std::string(session.commons().run_id));
  ARROW_RETURN_NOT_OK(CheckConnections(replication, shared));

  RunReport report;
  ARROW_ASSIGN_OR_RAISE(const AfterHooks after,
                        RunHooks(replication.start, replication, shared, monitor));
  if (after == AfterHooks::kSkip) return report;
  ARROW_ASSIGN_OR_RAISE(const auto streams, Expand(replication, shared, lookups, monitor));
  std::vector<Footprint> footprints;
  for (const Stream& stream : streams) {
    report.streams.push_back({stream.name, stream.object});
    footprints.push_back(FootprintOf(stream));
  }
  session.RunStreams(footprints, report, [&](size_t i, StreamResult& result) {
    Variables variables = shared;
    for (const char* scope : {"stream.", "object."}) variables.Adopt(streams[i].variables, scope);
    const arrow::Status status = RunStream(replication, streams[i], variables, session, result);
    // Such a stream runs alone, so nothing else is reading `shared`.
    if (footprints[i].anything) {
      for (const char* scope : {"state.", "store."}) shared.Adopt(variables, scope);
    }
    return status;
  });

  session.Close(report);
  if (report.error.empty()) {
    SetTotals(report, shared);
    report.error = RunHooks(replication.end, replication, shared, monitor).status().message();
  }
  if (report.succeeded())
    report.error = RowCountFault(replication.settings.expected_rows, report.rows());
  return report;
}

}  // namespace bowshot::run
