#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include <arrow/status.h>

#include "connector/file/store/store.h"
#include "connector/file/write/block_builder.h"
#include "connector/file/write/writers.h"

namespace bowshot::files {

// One complete file of a load.
struct Part {
  Entry file;
  std::string partition;  // Such as "year=2024/month=3". Empty without partitions.
  int64_t rows = 0;
  // Within a partition, the order of these two is the order of the rows.
  int64_t series = 0;
  int64_t number = 0;
};

// Is told of each part as soon as it is complete, while others are still being written. Called
// from several threads at once. It may block, which slows the load, or fail, which ends it.
using PartSignal = std::function<arrow::Status(Part)>;

// What the parts of one load share. They all go into one existing folder, under names that no
// reader and no other load uses. Removing them is the caller's job. Thread-safe.
class PartMaker {
 public:
  PartMaker(Place folder, const FileEncoding& encoding, Room limit, PartSignal finished);

  const Place& folder() const { return folder_; }
  const FileEncoding& encoding() const { return encoding_; }
  int64_t NewSeries() { return next_series_++; }

 private:
  friend class PartSeries;

  const Place folder_;
  const FileEncoding& encoding_;
  const Room limit_;
  const PartSignal finished_;
  const std::string prefix_;
  std::atomic<int64_t> next_series_ = 0;
  std::atomic<int64_t> next_number_ = 0;
};

// Fills one part after another, with one open at a time. Not thread-safe.
class PartSeries final : public BlockOutput {
 public:
  PartSeries(PartMaker& maker, int64_t series, std::string partition = {})
      : maker_(maker), part_{.partition = std::move(partition), .series = series} {}

  Room room() const override;
  arrow::Status Append(BlockEncoder& block, int64_t rows) override;

  // Begins a part, which may stay without rows. Append() does so by itself.
  arrow::Status BeginPart();
  // Completes the open part, if there is one.
  arrow::Status EndPart();

 private:
  PartMaker& maker_;
  Part part_;
  std::shared_ptr<arrow::io::OutputStream> stream_;
  std::unique_ptr<FileWriter> file_;
};

// Returns writers of parts without partitions.
std::unique_ptr<Writers> WriteParts(PartMaker& maker, bool ordered, const Context& context);

}  // namespace bowshot::files
