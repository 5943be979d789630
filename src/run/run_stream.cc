#include "run/run_stream.h"

#include <algorithm>
#include <optional>

#include <arrow/type.h>

#include "core/error.h"
#include "core/strings.h"
#include "core/wildcard.h"
#include "engine/column_names.h"
#include "engine/inspect.h"
#include "run/hooks.h"
#include "run/session.h"
#include "run/state_file.h"
#include "run/statements.h"

namespace bowshot::run {
namespace {

using config::Variables;

arrow::Result<std::string> Filled(const std::string& text, const Variables& variables,
                                  const config::Connection& connection) {
  ARROW_ASSIGN_OR_RAISE(const std::string sql, config::SqlOf(text));
  return variables.FillSql(sql, connection.type);
}

// Such a load must read every row, or it would delete those that it did not.
bool DeletesMissing(const Job& job) {
  const auto option = job.options.find("delete-missing");
  return option != job.options.end() && option->second != "no";
}

class StreamRun {
 public:
  StreamRun(const config::Replication& replication, const config::Stream& stream,
            Variables& variables, Session& session, StreamResult& result)
      : replication_(replication),
        stream_(stream),
        variables_(variables),
        session_(session),
        result_(result),
        monitor_(session.MonitorOf(stream.name)) {}

  arrow::Status Run() {
    ARROW_ASSIGN_OR_RAISE(const AfterHooks after,
                          RunHooks(stream_.spec->pre, replication_, variables_, monitor_));
    if (after == AfterHooks::kSkip) return Skip("a hook said so");
    const arrow::Status loaded = Load();
    variables_.Set("run.status", std::string(loaded.ok() ? NameOf(result_.outcome) : "error"));
    variables_.Set("run.error", loaded.message(), Variables::Trust::kData);
    variables_.Set("run.total_rows", std::to_string(result_.report.rows));
    variables_.Set("run.total_bytes", std::to_string(result_.report.bytes));
    variables_.Set("run.duration", std::to_string(static_cast<int64_t>(result_.report.seconds)));
    // As in Sling, they run after a failure too, and can ask run.status.
    const arrow::Status hooks =
        RunHooks(stream_.spec->post, replication_, variables_, monitor_).status();
    return loaded.ok() ? AfterCommit(hooks) : loaded;
  }

 private:
  static arrow::Status AfterCommit(const arrow::Status& status) {
    return Within("the rows arrived, but", status);
  }

  arrow::Status Skip(std::string reason) {
    result_.outcome = StreamResult::Outcome::kSkipped;
    result_.message = std::move(reason);
    return arrow::Status::OK();
  }

  arrow::Status Load() {
    ARROW_ASSIGN_OR_RAISE(const bool exists, stream_.spec->skip_if_exists ? TargetExists() : false);
    if (exists) return Skip("its target exists");
    ARROW_ASSIGN_OR_RAISE(Job job, FilledJob());
    ARROW_ASSIGN_OR_RAISE(const std::string post_sql,
                          Filled(stream_.spec->post_sql, variables_, replication_.target));
    if (stream_.shares_columns) ARROW_RETURN_NOT_OK(DropAbsentColumns(job));
    std::optional<StateFile> state;
    if (!replication_.settings.state_folder.empty() && job.mode == Mode::kIncremental &&
        !job.update_key.empty() && !DeletesMissing(job)) {
      ARROW_ASSIGN_OR_RAISE(state, StateFile::Of(replication_, stream_));
      ARROW_ASSIGN_OR_RAISE(job.watermark, state->Read(monitor_));
    }
    ARROW_RETURN_NOT_OK(session_.Copy(job, stream_.presets, result_));
    if (const std::string& watermark = result_.report.watermark;
        state && !watermark.empty() && watermark != job.watermark) {
      ARROW_RETURN_NOT_OK(AfterCommit(state->Write(watermark, monitor_)));
    }
    if (post_sql.empty()) return arrow::Status::OK();
    return AfterCommit(Within("post_sql", Execute(job.target, post_sql, monitor_).status()));
  }

  arrow::Result<Job> FilledJob() const {
    Job job = stream_.job;
    ARROW_ASSIGN_OR_RAISE(job.where, variables_.FillSql(job.where, replication_.source.type));
    ARROW_ASSIGN_OR_RAISE(job.query, config::SqlOf(job.query));
    Variables in_query = variables_;
    in_query.Set("fields", "*");  // The selection is made of the query's result.
    in_query.Set("update_key", job.update_key);
    in_query.Set("where_cond", job.where.empty() ? "1=1" : "(" + job.where + ")");
    // A load that deletes must still see the filter, to refuse it.
    if (job.query.find("{where_cond}") != std::string::npos && !DeletesMissing(job))
      job.where.clear();
    ARROW_ASSIGN_OR_RAISE(job.query, in_query.FillSql(job.query, replication_.source.type));
    for (const char* name : {"pre-sql", "delete-where"}) {
      if (const auto option = job.options.find(name); option != job.options.end()) {
        ARROW_ASSIGN_OR_RAISE(option->second,
                              Filled(option->second, variables_, replication_.target));
      }
    }
    return job;
  }

  arrow::Result<bool> TargetExists() const {
    const std::string& target = stream_.job.target;
    if (replication_.target.is_database)
      return HasTable(target, stream_.object_schema, stream_.object_table, monitor_);
    ARROW_ASSIGN_OR_RAISE(const auto files, ListPlace(target, monitor_));
    return !files.empty();
  }

  // Casts and transforms that were written for several streams apply where their column is.
  arrow::Status DropAbsentColumns(Job& job) const {
    const auto for_all = [](const auto& entry) { return entry.column == "*"; };
    const bool named =
        !std::ranges::all_of(job.columns, for_all) || !std::ranges::all_of(job.transforms, for_all);
    if (!named || job.source == "-") return arrow::Status::OK();
    Job look{.source = job.source,
             .table = job.table,
             .query = job.query,
             .select = job.select,
             .options = job.options};
    look.columns = job.columns;
    look.transforms = job.transforms;
    look.options.insert(stream_.presets.begin(), stream_.presets.end());
    ARROW_ASSIGN_OR_RAISE(const auto schema, ReadSchema(look, monitor_));
    const auto absent = [&](const auto& entry) {
      const auto is_it = [&](const auto& field) {
        return EqualIgnoringCase(SourceName(job, field->name()), SourceName(job, entry.column));
      };
      if (for_all(entry) || std::ranges::any_of(schema->fields(), is_it)) return false;
      monitor_.notice("there is no column " + Quote(entry.column) + " to cast or transform");
      return true;
    };
    std::erase_if(job.columns, absent);
    // In a transform of this one stream, a misspelt name would let through what was to be hashed.
    const config::Node& entry = stream_.spec->place;
    const bool matched = HasWildcard(entry.key) && !HasWildcard(stream_.name);
    if (matched || entry["transforms"].is_null()) std::erase_if(job.transforms, absent);
    return arrow::Status::OK();
  }

  const config::Replication& replication_;
  const config::Stream& stream_;
  Variables& variables_;
  Session& session_;
  StreamResult& result_;
  const Monitor monitor_;
};

}  // namespace

arrow::Status RunStream(const config::Replication& replication, const config::Stream& stream,
                        Variables& variables, Session& session, StreamResult& result) {
  return StreamRun(replication, stream, variables, session, result).Run();
}

}  // namespace bowshot::run
