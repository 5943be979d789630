#include "ingest/server/table_log.h"

#include <algorithm>
#include <climits>
#include <span>
#include <utility>
#include <vector>

#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "core/error.h"

namespace bowshot::server {
namespace {

constexpr size_t kMaxProducers = 10'000;

bool WriteAll(int file, int64_t offset, const Record& record) {
  std::vector<iovec> pieces;
  pieces.reserve(record.pieces.size());
  for (const auto& piece : record.pieces) {
    pieces.push_back({const_cast<uint8_t*>(piece->data()), static_cast<size_t>(piece->size())});
  }
  for (std::span<iovec> rest = pieces; !rest.empty();) {
    ssize_t done = pwritev(file, rest.data(),
                           static_cast<int>(std::min<size_t>(rest.size(), IOV_MAX)), offset);
    if (done <= 0) return false;
    offset += done;
    for (; !rest.empty() && std::cmp_greater_equal(done, rest[0].iov_len); rest = rest.subspan(1)) {
      done -= static_cast<ssize_t>(rest[0].iov_len);
    }
    if (!rest.empty())
      rest[0] = {static_cast<char*>(rest[0].iov_base) + done, rest[0].iov_len - done};
  }
  return true;
}

}  // namespace

TableLog::TableLog(std::filesystem::path folder, Recovered recovered, Metrics& metrics)
    : folder_(std::move(folder)),
      client_name_(recovered.state.client_name),
      schema_(recovered.state.schema),
      metrics_(metrics),
      stored_(std::move(recovered.state)),
      sealed_(recovered.segments.begin(), recovered.segments.end()) {
  for (const auto& [name, units] : stored_.producers) producers_[name].units = units;
  for (const Segment& segment : sealed_) {
    for (const auto& [name, units] : segment.producers) producers_[name].units = units;
    metrics_.log_bytes += segment.bytes;
  }
  open_.number = (sealed_.empty() ? stored_.published : sealed_.back().number) + 1;
}

arrow::Result<TableLog::Lease> TableLog::Attach(const std::string& producer, int64_t known) {
  if (producer.empty()) return Lease{};
  std::unique_lock lock(mutex_);
  if (producers_.size() >= kMaxProducers && !producers_.contains(producer)) ForgetIdleProducer();
  Producer& entry = producers_[producer];
  entry = {++epochs_, std::max(entry.units, known)};
  Lease lease{producer, entry.epoch, entry.units};
  const int64_t position = written_;
  lock.unlock();
  ARROW_RETURN_NOT_OK(Sync(position));
  return lease;
}

void TableLog::ForgetIdleProducer() {
  producers_.erase(std::ranges::min_element(producers_, {},
                                            [](const auto& entry) { return entry.second.epoch; }));
}

arrow::Result<int64_t> TableLog::Append(const arrow::RecordBatch& batch, int64_t units,
                                        Lease& lease) {
  ARROW_ASSIGN_OR_RAISE(const Record record,
                        EncodeRecord(batch, {lease.producer, lease.units + units}));
  const std::lock_guard lock(mutex_);
  ARROW_RETURN_NOT_OK(broken_);
  const auto producer = producers_.find(lease.producer);
  if (!lease.producer.empty() &&
      (producer == producers_.end() || producer->second.epoch != lease.epoch)) {
    return arrow::Status::IOError("this producer has opened a later stream");
  }
  if (file_.closed()) ARROW_RETURN_NOT_OK(OpenSegment());
  ARROW_RETURN_NOT_OK(Write(record));
  lease.units += units;
  if (!lease.producer.empty())
    producer->second.units = open_.producers[lease.producer] = lease.units;
  metrics_.rows_logged += batch.num_rows();
  return ++written_;
}

arrow::Status TableLog::OpenSegment() {
  const std::filesystem::path path = SegmentPath(folder_, open_.number);
  ARROW_ASSIGN_OR_RAISE(const auto schema, EncodeSchema(*schema_));
  file_ = arrow::internal::FileDescriptor(
      open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (file_.closed()) return SystemError("writing the log");
  opened_ = Clock::now();
  const arrow::Status status = SyncPath(folder_) & Write({{schema}, schema->size()});
  if (!status.ok()) {
    metrics_.log_bytes -= std::exchange(open_.bytes, 0);
    file_ = {};
  }
  return status;
}

arrow::Status TableLog::Write(const Record& record) {
  if (!WriteAll(file_.fd(), open_.bytes, record)) {
    const arrow::Status failure = SystemError("writing the log");
    // With the part that was written gone, the log is whole again, and may go on once there is
    // room.
    return ftruncate(file_.fd(), open_.bytes) == 0 ? failure : Break(failure);
  }
  open_.bytes += record.bytes;
  metrics_.log_bytes += record.bytes;
  return arrow::Status::OK();
}

arrow::Status TableLog::Break(const arrow::Status& cause) {
  if (broken_.ok()) {
    broken_ = Within("the log cannot be trusted until the server starts again", cause);
    ++metrics_.tables_failing;
  }
  return broken_;
}

arrow::Status TableLog::Sync(int64_t position) {
  std::unique_lock lock(mutex_);
  synced_changed_.wait(lock, [&] { return synced_ >= position || !syncing_; });
  if (synced_ >= position) return arrow::Status::OK();
  ARROW_RETURN_NOT_OK(broken_);
  syncing_ = true;
  const int64_t covered = written_;
  const int file = file_.fd();
  lock.unlock();
  const arrow::Status status =
      fdatasync(file) == 0 ? arrow::Status::OK() : SystemError("syncing the log");
  lock.lock();
  syncing_ = false;
  if (status.ok()) synced_ = covered;
  ++metrics_.syncs;
  synced_changed_.notify_all();
  return status.ok() ? status : Break(status);
}

arrow::Result<bool> TableLog::Seal(int64_t bytes, Clock::time_point begun) {
  std::unique_lock lock(mutex_);
  const auto due = [&] { return !file_.closed() && (open_.bytes >= bytes || opened_ <= begun); };
  if (!due()) return false;
  synced_changed_.wait(lock, [&] { return !syncing_; });
  if (!due()) return false;
  ARROW_RETURN_NOT_OK(broken_);
  ARROW_RETURN_NOT_OK(Write({{std::make_shared<arrow::Buffer>(kEndMark)}, std::ssize(kEndMark)}));
  if (fdatasync(file_.fd()) != 0) return Break(SystemError("syncing the log"));
  synced_ = written_;
  synced_changed_.notify_all();
  file_ = {};
  sealed_.push_back(std::exchange(open_, Segment{open_.number + 1}));
  return true;
}

std::optional<TableLog::Clock::time_point> TableLog::open_since() const {
  const std::lock_guard lock(mutex_);
  return file_.closed() ? std::nullopt : std::optional(opened_);
}

std::optional<Load> TableLog::Oldest() const {
  const std::lock_guard lock(mutex_);
  if (sealed_.empty()) return std::nullopt;
  return Load{folder_.filename(), SegmentPath(folder_, sealed_.front().number), stored_.log_id,
              sealed_.front().number};
}

arrow::Status TableLog::ForgetOldest() {
  std::unique_lock lock(mutex_);
  const Segment oldest = sealed_.front();
  LogState state = stored_;
  state.published = oldest.number;
  for (const auto& [name, units] : oldest.producers) state.producers[name] = units;
  std::erase_if(state.producers,
                [&](const auto& entry) { return !producers_.contains(entry.first); });
  lock.unlock();
  ARROW_RETURN_NOT_OK(WriteState(folder_, state));
  unlink(SegmentPath(folder_, oldest.number).c_str());  // Or the next start does.
  lock.lock();
  stored_ = std::move(state);
  sealed_.pop_front();
  metrics_.log_bytes -= oldest.bytes;
  return arrow::Status::OK();
}

}  // namespace bowshot::server
