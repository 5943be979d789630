#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "core/key_range.h"
#include "core/lane.h"

namespace bowshot {

class Source;

// Says what one writer staged. Opaque; may be sent to another process.
using Receipt = std::string;

// Stages one worker's rows out of readers' sight. Not thread-safe, and used on one thread.
// After an error, only destruction is allowed. Destroyed before its sink.
//
// Rows come in segments. Across a sink's writers these are numbered 0, 1, 2... without gaps, in
// the order of the source, and each is held by a running writer before any later one is. So a
// writer may wait for the earlier segments to end. A segment may be empty.
class Writer {
 public:
  virtual ~Writer() = default;

  virtual arrow::Status BeginSegment(int64_t /*number*/) { return arrow::Status::OK(); }
  // Blocks while the destination lags, which bounds memory. The batch is never empty, and may
  // be a slice.
  virtual arrow::Status Write(const std::shared_ptr<arrow::RecordBatch>& batch) = 0;
  virtual arrow::Status EndSegment() { return arrow::Status::OK(); }

  // Call once, last.
  virtual arrow::Result<Receipt> Finish() = 0;
};

// Reads the staged rows back. If it fails, nothing is published.
using StagedCheck = std::function<arrow::Status(Source& staged)>;

// One load. Destroying it without a successful Commit() discards all that was staged.
class Sink {
 public:
  virtual ~Sink() = default;

  // Thread-safe. Called once for each worker that gets a segment, so perhaps never.
  virtual arrow::Result<std::unique_ptr<Writer>> OpenWriter() = 0;

  // Publishes everything at once, after running `check` if there is one. Call at most once,
  // when no writer is left.
  virtual arrow::Status Commit(std::span<const Receipt> receipts, const StagedCheck& check) = 0;
};

struct TargetTraits {
  // The canonical name of what is written. A source that reads it, or anything under
  // "<resource>/", is refused. Empty when nothing can read it.
  std::string resource;
  arrow::FieldVector existing;                              // See ReadRequest.
  std::string native;                                       //
  bool dictionaries = false;                                //
  std::optional<std::vector<std::string>> verbatim_except;  //
  bool can_discard = true;  // False when rows are seen as they are written.
};

// How a target would take a schema.
struct Landing {
  // The offered columns in the same order, with the names, types and nullability that writers
  // want. The engine casts exactly or refuses.
  std::shared_ptr<arrow::Schema> schema;
  std::vector<std::string> type_names;  // The target's own, one for each column.
  std::vector<std::string> statements;  // For `bowshot plan`.
  LaneOffer lanes;
  int max_writers = std::numeric_limits<int>::max();
};

struct WriteRequest {
  Lane lane = Lane::kArrow;
  bool ordered = false;           // The order of the segments is to be kept.
  std::optional<KeyRange> range;  // Only these rows are read. Bounds have the landing's types.
};

// An opened destination, before anything is written. It takes the mode and the keys from the
// job. Calls come in this order: Watermark(), Accept(), OpenSink(); and after a missed guess,
// once the sink is destroyed, Accept() and OpenSink() again.
class Target {
 public:
  virtual ~Target() = default;

  virtual TargetTraits traits() const = 0;

  // Returns the highest update key that has arrived, or null if every row is to be read. Asked
  // only in incremental mode with an update key.
  virtual arrow::Result<std::shared_ptr<arrow::Scalar>> Watermark() = 0;

  // Changes nothing at the destination.
  virtual arrow::Result<Landing> Accept(const std::shared_ptr<arrow::Schema>& offered) = 0;

  // Begins a load of the last landing. The sink must not outlive the target.
  virtual arrow::Result<std::unique_ptr<Sink>> OpenSink(const WriteRequest& request) = 0;
};

}  // namespace bowshot
