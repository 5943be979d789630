#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connector/file/formats.h"
#include "connector/file/store/store.h"
#include "connector/file/write/arrivals.h"
#include "connector/file/write/block_builder.h"
#include "connector/file/write/part_names.h"
#include "connector/file/write/partitioning.h"
#include "core/sink.h"

namespace bowshot::files {

// One load into a folder. What it points to outlives the sink.
struct FolderLoad {
  Place folder;
  FolderLock* lock = nullptr;
  FileKind kind;
  const FileEncoding* encoding = nullptr;
  std::shared_ptr<arrow::Schema> schema;  // Of the writers' batches.
  std::vector<PartitionKey> keys;
  Room limit;
  PartNames names = PartNames::kDated;
  bool ordered = false;

  std::unique_ptr<ArrivalLog> arrivals;  // Only for an incremental load.
  std::span<const PublishedFile> kept;   // The parts that stay.
  std::vector<std::string> removals;     // Relative to the folder.
  // The folder would be left without parts, so even a load without rows writes one.
  bool needs_part = false;
};

std::unique_ptr<Sink> OpenFolderSink(FolderLoad load, Context& context);

}  // namespace bowshot::files
