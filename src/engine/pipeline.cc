#include "engine/pipeline.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <utility>

#include <arrow/record_batch.h>

#include "core/cast.h"
#include "core/context.h"
#include "core/parallel.h"
#include "core/record_stream.h"
#include "engine/progress_meter.h"
#include "engine/reading.h"
#include "engine/worker_slots.h"

namespace bowshot {
namespace {

using BatchPtr = std::shared_ptr<arrow::RecordBatch>;

constexpr int64_t kLeastWorthAThread = 4 << 20;

// Consecutive splits that one reader takes in turn.
struct Run {
  std::vector<Split> splits;
  int64_t bytes = 0;
};

struct Segment {
  int64_t number = 0;
  std::unique_ptr<BatchReader> reader;
  int64_t estimated_bytes = 0;
};

// Gives each caller the next segment, or nothing at the end.
using NextSegment = std::function<arrow::Result<std::optional<Segment>>()>;

int64_t EstimatedBytes(const Pass& pass) {
  int64_t bytes = 0;
  for (const Split& split : pass.plan.splits) bytes += split.bytes;
  return bytes;
}

// Joins small splits, since an ordered file ends a row group with each segment.
std::vector<Run> Runs(const Context& context, const Pass& pass) {
  const int64_t share = std::max(EstimatedBytes(pass) / context.threads(), kLeastWorthAThread);
  const int64_t most = pass.ordered ? std::min(context.segment_bytes(), share) : 0;
  std::vector<Run> runs;
  for (const Split& split : pass.plan.splits) {
    const bool fits = !runs.empty() && split.bytes > 0 && runs.back().bytes > 0 &&
                      runs.back().bytes + split.bytes <= most;
    if (runs.empty() || !(fits || pass.serial)) runs.emplace_back();
    runs.back().splits.push_back(split);
    runs.back().bytes += split.bytes;
  }
  return runs;
}

struct Crew {
  int writers;
  bool relay;  // A further thread does all the reading.
};

Crew CrewFor(const Context& context, const std::vector<Run>& runs, int max_writers) {
  const int writers = std::min(context.threads(), max_writers);
  const int direct = static_cast<int>(std::min<int64_t>(writers, std::ssize(runs)));
  const bool small = runs.size() == 1 && runs[0].bytes > 0 && runs[0].bytes < kLeastWorthAThread;
  if (direct != 1 || context.threads() == 1 || small) return {direct, false};
  return {writers, true};
}

class StreamReader final : public BatchReader {
 public:
  explicit StreamReader(std::shared_ptr<RecordStream> stream) : stream_(std::move(stream)) {}
  arrow::Result<BatchPtr> Next() override { return stream_->Pop(); }

 private:
  const std::shared_ptr<RecordStream> stream_;
};

// Cuts one reader's batches into segments, and hands each to the next free writer.
class Relay {
 public:
  Relay(const Context& context, int writers)
      : stop_(context.stop()),
        segment_bytes_(context.segment_bytes()),
        // Writers overlap only if the reader can run most of a segment ahead of each.
        queue_bytes_(writers > 1 ? segment_bytes_ / 2 : 4 * context.batch_bytes()) {}

  arrow::Status Deal(BatchReader& reader) {
    std::shared_ptr<RecordStream> stream;
    while (true) {
      ARROW_ASSIGN_OR_RAISE(auto batch, reader.Next());
      if (!batch) break;
      if (!stream || stream->bytes() >= segment_bytes_) {
        if (stream) stream->Close();
        stream = std::make_shared<RecordStream>(queue_bytes_, stop_);
        ARROW_RETURN_NOT_OK(Offer(stream));
      }
      ARROW_RETURN_NOT_OK(stream->Push(std::move(batch)));
    }
    if (stream) stream->Close();
    const std::lock_guard lock(mutex_);
    finished_ = true;
    changed_.notify_all();
    return arrow::Status::OK();
  }

  arrow::Result<std::optional<Segment>> Take() {
    std::unique_lock lock(mutex_);
    if (!changed_.wait(lock, stop_, [&] { return offered_ || finished_; })) return Stopped();
    if (!offered_) return std::nullopt;
    changed_.notify_all();
    return Segment{taken_++, std::make_unique<StreamReader>(std::exchange(offered_, nullptr))};
  }

 private:
  static arrow::Status Stopped() { return arrow::Status::Cancelled("stopped"); }

  arrow::Status Offer(std::shared_ptr<RecordStream> stream) {
    std::unique_lock lock(mutex_);
    if (!changed_.wait(lock, stop_, [&] { return !offered_; })) return Stopped();
    offered_ = std::move(stream);
    changed_.notify_all();
    return arrow::Status::OK();
  }

  const std::stop_token stop_;
  const int64_t segment_bytes_;
  const int64_t queue_bytes_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::shared_ptr<RecordStream> offered_;
  int64_t taken_ = 0;
  bool finished_ = false;
};

// What the workers of one Stage() share.
class Workers {
 public:
  Workers(Context& context, const Pass& pass, std::shared_ptr<arrow::Schema> schema, Sink& sink)
      : context_(context),
        schema_(std::move(schema)),
        sink_(sink),
        meter_(context, EstimatedBytes(pass)) {}

  // The life of one worker. In a replication, all but the first wait for a free slot.
  arrow::Status Work(int worker, const NextSegment& next) {
    WorkerSlots* const slots = context_.commons().slots;
    if (slots && worker > 0) {
      const WorkerSlots::Slot slot = slots->ForFurtherWorker(first_done_.get_token());
      return slot ? WriteAll(next) : arrow::Status::OK();
    }
    const std::shared_ptr<void> on_exit(nullptr, [this](void*) { first_done_.request_stop(); });
    return WriteAll(next);
  }

  Staged Result() && {
    const Progress total = meter_.total();
    return {std::move(receipts_), total.rows, total.bytes};
  }

 private:
  // Opens a writer only once there is something to write.
  arrow::Status WriteAll(const NextSegment& next) {
    std::unique_ptr<Writer> writer;
    arrow::Status status = WriteSegments(next, writer);
    if (status.ok()) return status;
    std::unique_lock lock(mutex_);
    if (failure_.ok() && !context_.stop().stop_requested()) failure_ = status;
    // Whoever is cut short by the stop reports the cause, not the way it ended for them.
    arrow::Status cause = failure_.ok() ? status : failure_;
    lock.unlock();
    // Destroying the writer may wait for the others, so they must hear of it first.
    context_.RequestStop();
    return cause;
  }

  arrow::Status WriteSegments(const NextSegment& next, std::unique_ptr<Writer>& writer) {
    while (true) {
      ARROW_ASSIGN_OR_RAISE(auto segment, next());
      if (!segment) break;
      if (!writer) {
        ARROW_ASSIGN_OR_RAISE(writer, sink_.OpenWriter());
      }
      ARROW_RETURN_NOT_OK(WriteSegment(*segment, *writer));
    }
    if (!writer) return arrow::Status::OK();
    ARROW_ASSIGN_OR_RAISE(auto receipt, writer->Finish());
    const std::lock_guard lock(mutex_);
    receipts_.push_back(std::move(receipt));
    return arrow::Status::OK();
  }

  arrow::Status WriteSegment(Segment& segment, Writer& writer) {
    ARROW_RETURN_NOT_OK(writer.BeginSegment(segment.number));
    int64_t segment_bytes = 0;
    while (true) {
      ARROW_RETURN_NOT_OK(context_.CheckStop());
      ARROW_ASSIGN_OR_RAISE(auto batch, segment.reader->Next());
      if (!batch) break;
      if (batch->num_rows() == 0) continue;
      const int64_t bytes = BatchBytes(*batch);
      ARROW_ASSIGN_OR_RAISE(batch, CastExactly(batch, schema_));
      ARROW_RETURN_NOT_OK(writer.Write(batch));
      meter_.Moved(batch->num_rows(), bytes);
      segment_bytes += bytes;
    }
    if (segment.estimated_bytes > 0) meter_.Correct(segment.estimated_bytes, segment_bytes);
    return writer.EndSegment();
  }

  Context& context_;
  const std::shared_ptr<arrow::Schema> schema_;
  Sink& sink_;
  ProgressMeter meter_;
  std::mutex mutex_;
  std::vector<Receipt> receipts_;
  arrow::Status failure_;
  std::stop_source first_done_;
};

}  // namespace

int WorkerCount(const Context& context, const Pass& pass, int max_writers) {
  return CrewFor(context, Runs(context, pass), max_writers).writers;
}

arrow::Result<Staged> Stage(Context& context, const Pass& pass,
                            const std::shared_ptr<arrow::Schema>& schema, Sink& sink,
                            int max_writers) {
  const std::vector<Run> runs = Runs(context, pass);
  const Crew crew = CrewFor(context, runs, max_writers);
  Workers workers(context, pass, schema, sink);
  if (crew.relay) {
    Relay relay(context, crew.writers);
    ARROW_RETURN_NOT_OK(RunTogether(context, crew.writers + 1, [&](int thread) {
      if (thread == 0) return relay.Deal(*pass.open(pass.plan.splits));
      return workers.Work(thread - 1, [&] { return relay.Take(); });
    }));
  } else {
    std::atomic<int64_t> taken = 0;
    const NextSegment next = [&]() -> std::optional<Segment> {
      const int64_t number = taken++;
      if (number >= std::ssize(runs)) return std::nullopt;
      return Segment{number, pass.open(runs[number].splits), runs[number].bytes};
    };
    ARROW_RETURN_NOT_OK(
        RunTogether(context, crew.writers, [&](int worker) { return workers.Work(worker, next); }));
  }
  return std::move(workers).Result();
}

}  // namespace bowshot
