// `bowshot copy`, `plan` and `verify`.

#include "cli/command.h"
#include "cli/conclude.h"
#include "cli/job_flags.h"
#include "config/connections.h"
#include "core/error.h"

namespace bowshot::cli {
namespace {

constexpr std::string_view kFooter =
    R"(SOURCE and TARGET are a file, folder or glob, - for stdin or stdout, a connection's NAME, or a URL:
  postgres://  mysql://  sqlite:///  duckdb:///  adbc://  s3://  gs://  az://
A path ending in .duckdb, .sqlite or .db is that database. A target ending in / is a folder
of parts. Exit 0: every row arrived. 1: the run failed. 2: the call was wrong.

Examples:
  bowshot copy postgres://user@host/db orders.parquet --table public.orders
  bowshot copy postgres://user@host/db - --query "select id, total from orders"
  bowshot copy postgres://user@host/db shop.duckdb --table 'public.*'
  bowshot copy 'exports/*.csv' postgres://user@host/db --into orders --mode append
  bowshot copy mysql://user@host/shop shop.duckdb --table orders \
      --mode incremental --primary-key id --update-key updated_at
  bowshot copy orders.parquet s3://bucket/orders/ --partition-by country
  bowshot plan orders.csv shop.sqlite
  bowshot verify postgres://user@host/db orders.parquet --table public.orders)";

arrow::Result<Job> JobOf(const Call& call) {
  Job job{.options = call.job_options};
  ARROW_ASSIGN_OR_RAISE(job.source, config::ResolveEnd(call.operands[0]));
  ARROW_ASSIGN_OR_RAISE(job.target, config::ResolveEnd(call.operands[1]));
  ARROW_RETURN_NOT_OK(ApplyJobFlags(call.flags, job));
  return job;
}

// A name in quotes is that name, whatever it holds.
bool NamesManyTables(const Job& job) {
  bool quoted = false;
  for (const char c : job.table) {
    if (c == '"') quoted = !quoted;
    if (!quoted && (c == '*' || c == '?')) return true;
  }
  return false;
}

arrow::Result<Job> OneTableJobOf(const Call& call) {
  ARROW_ASSIGN_OR_RAISE(Job job, JobOf(call));
  if (NamesManyTables(job))
    return UsageError(std::string(call.command->name) + " takes one table at a time");
  return job;
}

arrow::Result<int> RunCopy(const Call& call, Console& console, const std::stop_token& stop) {
  ARROW_ASSIGN_OR_RAISE(const Job job, JobOf(call));
  if (NamesManyTables(job)) {
    ARROW_ASSIGN_OR_RAISE(const auto report, run::CopyTables(job, console.WatchRun(stop)));
    return Conclude(report, call, console);
  }
  if (job.target == "-") console.GiveStdoutToRows();
  ARROW_ASSIGN_OR_RAISE(const Report report, Copy(job, console.Watch(stop)));
  if (call.json) {
    console.Result(AsJson(report));
  } else {
    console.Say(AsText(report));
  }
  return kArrived;
}

arrow::Result<int> RunPlan(const Call& call, Console& console, const std::stop_token& stop) {
  ARROW_ASSIGN_OR_RAISE(const Job job, OneTableJobOf(call));
  ARROW_ASSIGN_OR_RAISE(const Plan plan, PlanCopy(job, console.Watch(stop)));
  console.Result(call.json ? AsJson(plan) : AsText(plan));
  return kArrived;
}

arrow::Result<int> RunVerify(const Call& call, Console& console, const std::stop_token& stop) {
  ARROW_ASSIGN_OR_RAISE(const Job job, OneTableJobOf(call));
  ARROW_ASSIGN_OR_RAISE(const Comparison comparison, Verify(job, console.Watch(stop)));
  console.Result(call.json ? AsJson(comparison) : AsText(comparison));
  return comparison.differences.empty() ? kArrived : kFailed;
}

}  // namespace

std::vector<Command> CopyCommands() {
  const auto command = [](std::string_view name, std::string_view help, auto run) {
    return Command{name, "SOURCE TARGET", help, run, JobFlags(), true, "", kFooter};
  };
  return {command("copy", "Move a table, exactly, and all or nothing", RunCopy),
          command("plan", "Show the lanes, splits, types and SQL of a copy, and write nothing",
                  RunPlan),
          command("verify", "Compare two tables, and name the columns that differ", RunVerify)};
}

}  // namespace bowshot::cli
