#include "run/destinations.h"

#include <filesystem>
#include <mutex>
#include <set>
#include <utility>

#include "core/error.h"
#include "core/strings.h"
#include "engine/connectors.h"
#include "engine/inspect.h"
#include "run/statements.h"

namespace bowshot::run {
namespace {

using SchemaPtr = std::shared_ptr<arrow::Schema>;

// Each table is a folder, and each load one Parquet file in it. The file is named after the load
// and replaced whole, so that publishing twice changes nothing.
class Folders final : public server::Destination {
 public:
  Folders(Job job, Monitor monitor, Location folder)
      : job_(std::move(job)), monitor_(std::move(monitor)), folder_(std::move(folder)) {}

  std::string NameFor(const std::vector<std::string>& parts) const override {
    return Join(parts, ".");
  }

  arrow::Result<SchemaPtr> Describe(const std::string& table) override {
    const std::string parts = Beneath(folder_, table + "/*.parquet");
    ARROW_ASSIGN_OR_RAISE(const auto files, ListPlace(parts, monitor_));
    return files.empty() ? SchemaPtr() : ReadSchema({.source = parts}, monitor_);
  }

  arrow::Status Publish(const server::Load& load) override {
    Job job = job_;
    job.source = load.path;
    job.target =
        Beneath(folder_, load.table + "/part-" + load.log_id + "-" +
                             std::filesystem::path(load.path).stem().string() + ".parquet");
    return Copy(job, monitor_).status();
  }

 private:
  const Job job_;
  const Monitor monitor_;
  const Location folder_;
};

// A ledger table notes each load in the transaction that adds its rows.
class Database final : public server::Destination {
 public:
  Database(Job job, Monitor monitor) : job_(std::move(job)), monitor_(std::move(monitor)) {}

  arrow::Status CreateLedger() const {
    return Execute(job_.target,
                   "CREATE TABLE IF NOT EXISTS _bowshot_ingest_v1 (log_id VARCHAR(32) NOT NULL, "
                   "load_number BIGINT NOT NULL, PRIMARY KEY (log_id, load_number))",
                   monitor_)
        .status();
  }

  // Always in the connection's own schema: a client cannot choose another.
  std::string NameFor(const std::vector<std::string>& parts) const override { return parts.back(); }

  arrow::Result<SchemaPtr> Describe(const std::string& table) override {
    const std::lock_guard lock(mutex_);
    ARROW_ASSIGN_OR_RAISE(const bool exists, HasTable(job_.target, "", table, monitor_));
    return exists ? ReadSchema({.source = job_.target, .table = table}, monitor_) : SchemaPtr();
  }

  arrow::Status Publish(const server::Load& load) override {
    const std::lock_guard lock(mutex_);
    Job job = job_;
    job.source = load.path;
    job.into = load.table;
    job.mode = Mode::kAppend;
    const std::string id = Quote(load.log_id, '\'');
    const std::string number = std::to_string(load.number);
    if (sure_.erase(load.log_id) == 0) {
      const std::string query = "SELECT load_number FROM _bowshot_ingest_v1 WHERE log_id = " + id +
                                " AND load_number >= " + number;
      ARROW_ASSIGN_OR_RAISE(const TextTable noted,
                            ReadAsText({.source = job.target, .query = query}, 1, monitor_));
      if (!noted.rows.empty()) return arrow::Status::OK();
      // MySQL cannot create a table in the transaction that notes its rows.
      Job definition = job;
      definition.limit = 0;
      ARROW_RETURN_NOT_OK(Copy(definition, monitor_));
    }
    job.options["pre-sql"] = "DELETE FROM _bowshot_ingest_v1 WHERE log_id = " + id +
                             " AND load_number < " + number +
                             "; INSERT INTO _bowshot_ingest_v1 VALUES (" + id + ", " + number + ")";
    ARROW_RETURN_NOT_OK(Copy(job, monitor_));
    sure_.insert(load.log_id);
    return arrow::Status::OK();
  }

 private:
  const Job job_;
  const Monitor monitor_;
  std::mutex mutex_;
  // Logs whose last load is known to have arrived. Were it offered again all the same, the
  // ledger's key would refuse it, and the next try would look.
  std::set<std::string> sure_;
};

}  // namespace

arrow::Result<std::unique_ptr<server::Destination>> OpenDestination(Job job, Monitor monitor) {
  Context context(job);
  ARROW_RETURN_NOT_OK(context.options().Validate(AllOptions()));
  ARROW_ASSIGN_OR_RAISE(auto target, Endpoint::Of(job.target, context));
  if (target.connector->pushdown) {
    auto database = std::make_unique<Database>(std::move(job), std::move(monitor));
    ARROW_RETURN_NOT_OK(database->CreateLedger());
    return database;
  }
  if (!target.connector->open_catalog || !target.location.path.ends_with('/')) {
    return UsageError("the target is a database, or a folder: end it with /");
  }
  return std::make_unique<Folders>(std::move(job), std::move(monitor), std::move(target.location));
}

}  // namespace bowshot::run
