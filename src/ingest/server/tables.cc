#include "ingest/server/tables.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "core/error.h"
#include "core/strings.h"
#include "ingest/server/conform.h"

namespace bowshot::server {
namespace {

namespace fs = std::filesystem;
using Clock = TableLog::Clock;

constexpr size_t kMaxTables = 1000;
constexpr size_t kMaxNameBytes = 63;

// Such a name is safe in a path and in SQL.
arrow::Result<std::vector<std::string>> NameParts(const std::string& name) {
  auto parts = SplitList(Lower(name), '.');
  const auto is_plain = [](const std::string& part) {
    return !part.empty() && part.size() <= kMaxNameBytes && !part.starts_with("_bowshot") &&
           std::ranges::all_of(part,
                               [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
  };
  if (!parts.empty() && parts.size() <= 3 && std::ranges::all_of(parts, is_plain) &&
      Join(parts, ".") == Lower(name))
    return parts;
  return arrow::Status::Invalid(
      "a table's name is up to three parts between dots, each of up to 63 ASCII letters, digits "
      "and underscores");
}

}  // namespace

Tables::Tables(const Settings& settings, Destination& destination, Metrics& metrics, Say say)
    : settings_(settings), destination_(destination), metrics_(metrics), say_(std::move(say)) {}

arrow::Status Tables::Open() {
  const fs::path folder = fs::absolute(settings_.log_folder + "/").parent_path();
  fs::create_directories(folder.parent_path());
  mkdir(folder.c_str(), S_IRWXU);
  folder_lock_ =
      arrow::internal::FileDescriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder_lock_.closed()) return SystemError("opening " + folder.string());
  if (flock(folder_lock_.fd(), LOCK_EX | LOCK_NB) != 0)
    return arrow::Status::IOError("another server is using ", folder.string());
  ARROW_RETURN_NOT_OK(SyncPath(folder.parent_path()));
  for (const fs::directory_entry& table : fs::directory_iterator(folder)) {
    if (!HasState(table.path())) continue;
    ARROW_ASSIGN_OR_RAISE(auto recovered, Recover(table.path(), say_));
    entries_[table.path().filename()].log =
        std::make_unique<TableLog>(table.path(), std::move(recovered), metrics_);
  }
  return arrow::Status::OK();
}

arrow::Result<TableLog*> Tables::Find(const std::string& name,
                                      const std::shared_ptr<arrow::Schema>& first) {
  ARROW_ASSIGN_OR_RAISE(const auto parts, NameParts(name));
  const std::string table = destination_.NameFor(parts);
  TableLog* log = Known(table);
  if (!log) {
    ARROW_ASSIGN_OR_RAISE(log, Create(table, name, first));
  }
  if (log->client_name() == Lower(name)) return log;
  return arrow::Status::Invalid("the table ", table, " already takes the rows of ",
                                log->client_name());
}

TableLog* Tables::Known(const std::string& table) {
  const std::lock_guard lock(mutex_);
  const auto entry = entries_.find(table);
  return entry == entries_.end() ? nullptr : entry->second.log.get();
}

// May wait long for the target, so the streams of known tables never take its lock.
arrow::Result<TableLog*> Tables::Create(const std::string& table, const std::string& name,
                                        const std::shared_ptr<arrow::Schema>& first) {
  const std::lock_guard creating(creation_mutex_);  // Only its holder adds to `entries_`.
  if (TableLog* log = Known(table)) return log;
  if (entries_.size() >= kMaxTables)
    return arrow::Status::Invalid("this server has its limit of ", kMaxTables, " tables");
  auto described = destination_.Describe(table);
  if (!described.ok()) {
    say_(table + ": " + described.status().message());
    return arrow::Status::IOError("the target cannot be reached");
  }
  if (!*described && !first) {
    return arrow::Status::KeyError("there is no table ", name,
                                   ". JSON has no schema to create it from: send Arrow or protobuf "
                                   "first, or create it in the target");
  }
  ARROW_ASSIGN_OR_RAISE(auto schema, TableSchemaOf(*described ? **described : *first));
  const Recovered fresh{{Lower(name), RandomHex(16), std::move(schema)}};
  const fs::path folder = fs::absolute(settings_.log_folder) / table;
  mkdir(folder.c_str(), S_IRWXU);
  ARROW_RETURN_NOT_OK(WriteState(folder, fresh.state));
  ARROW_RETURN_NOT_OK(SyncPath(folder.parent_path()));
  const std::lock_guard lock(mutex_);
  return (entries_[table].log = std::make_unique<TableLog>(folder, fresh, metrics_)).get();
}

arrow::Status Tables::WaitForRoom(const std::stop_token& stop) {
  const auto has_room = [&] { return metrics_.log_bytes < settings_.max_log_bytes; };
  if (has_room()) return arrow::Status::OK();
  constexpr std::chrono::seconds kPatience(30);
  std::unique_lock lock(mutex_);
  if (changed_.wait_for(lock, stop, kPatience, has_room)) return arrow::Status::OK();
  return arrow::Status::OutOfMemory("the log is full, since the target does not keep up");
}

arrow::Status Tables::Appended(TableLog& log) {
  // A full log must have something sealed, or it would wait for its age.
  const bool full = metrics_.log_bytes >= settings_.max_log_bytes;
  ARROW_ASSIGN_OR_RAISE(const bool sealed,
                        log.Seal(full ? 0 : settings_.publish_bytes, Clock::time_point::min()));
  if (sealed) {
    const std::lock_guard lock(mutex_);
    work_ = true;
    changed_.notify_all();
  }
  return arrow::Status::OK();
}

std::vector<Tables::Entry*> Tables::Entries() {
  const std::lock_guard lock(mutex_);
  std::vector<Entry*> entries;
  entries.reserve(entries_.size());
  for (auto& [name, entry] : entries_) entries.push_back(&entry);
  return entries;
}

arrow::Result<bool> Tables::PublishOldest(Entry& entry) {
  const auto load = entry.log->Oldest();
  if (!load) return false;
  ARROW_RETURN_NOT_OK(Within("publishing " + load->path, destination_.Publish(*load)));
  ARROW_RETURN_NOT_OK(entry.log->ForgetOldest());
  ++metrics_.loads_published;
  const std::lock_guard lock(mutex_);
  changed_.notify_all();
  return true;
}

void Tables::NoteOutcome(Entry& entry, const arrow::Status& status) {
  metrics_.tables_failing += (status.ok() ? 0 : 1) - (entry.failures > 0 ? 1 : 0);
  entry.failures = status.ok() ? 0 : entry.failures + 1;
  if (status.ok()) return;
  ++metrics_.publish_failures;
  entry.retry_at = Clock::now() + std::chrono::milliseconds(125 << std::min(entry.failures, 8));
  say_(status.message());
}

void Tables::KeepPublishing(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    // No segment that begins from now on is due before this.
    auto next = Clock::now() + settings_.publish_age;
    for (Entry* entry : Entries()) {
      if (const auto now = Clock::now(); now >= entry->retry_at) {
        const arrow::Status sealed =
            entry->log->Seal(settings_.publish_bytes, now - settings_.publish_age).status();
        const auto published = PublishOldest(*entry);
        NoteOutcome(*entry, published.status() & sealed);
      }
      const auto since = entry->log->open_since();
      if (entry->log->Oldest() || since) {
        next = std::min(
            next, std::max(entry->retry_at, entry->log->Oldest() ? entry->retry_at
                                                                 : *since + settings_.publish_age));
      }
    }
    std::unique_lock lock(mutex_);
    changed_.wait_until(lock, stop, std::max(next, Clock::now()), [&] { return work_; });
    work_ = false;
  }
}

arrow::Status Tables::PublishAll() {
  arrow::Status first;
  for (Entry* entry : Entries()) {
    first &= entry->log->Seal(0, Clock::time_point::min()).status();
    arrow::Result<bool> more = true;
    while (more.ok() && *more) more = PublishOldest(*entry);
    first &= more.status();
  }
  return Within("rows stay in the log until the next start", first);
}

}  // namespace bowshot::server
