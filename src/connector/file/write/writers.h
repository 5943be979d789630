#pragma once

#include <memory>
#include <string>

#include <arrow/status.h>

#include "connector/file/store/store.h"
#include "connector/file/write/block_builder.h"
#include "core/sink.h"

namespace bowshot::files {

// The workers' side of a load: turns their batches into files.
class Writers {
 public:
  virtual ~Writers() = default;

  // Thread-safe. What the writer stages is known to this object, so its receipt is empty.
  virtual std::unique_ptr<Writer> Open() = 0;
  // Writes out what is still held. Call once, when every writer has finished.
  virtual arrow::Status Finish() = 0;
};

// Returns writers that encode in parallel and take turns at one output, which outlives them.
// A block is at most as large as the output's room at the start.
std::unique_ptr<Writers> ShareOutput(const FileEncoding& encoding, BlockOutput& output,
                                     bool ordered, std::string scratch_folder,
                                     const Context& context);

// Returns where to spill for a target in this folder: on the same disk, which has to have room
// for the rows in any case, while the temporary folder is often small or in memory.
std::string ScratchFolderFor(const Place& folder);

// Returns the `encoding`'s landing.
Landing LandingOf(const FileEncoding& encoding, const Format& format);

}  // namespace bowshot::files
