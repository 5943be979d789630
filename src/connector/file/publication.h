#pragma once

#include <optional>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "connector/file/store/store.h"

// How many files of a folder change together, in a store that changes one at a time.
//
// New files are staged in the folder's kWorkFolder, under names that no reader looks for. The
// change is committed by the appearance of one journal there, and then carried out: the new files
// move in, the old ones go, and _SUCCESS appears last. Each step may be repeated, so whoever next
// holds the folder can finish a change that was cut short.
namespace bowshot::files {

// Paths are relative to the folder.
struct Change {
  struct Addition {
    std::string staged;  // A name in the kWorkFolder.
    std::string path;
  };

  std::vector<Addition> additions;
  std::vector<std::string> removals;
};

// These three are for the holder of the folder's lock. A stop is heeded only before the commit.
arrow::Status Publish(const Place& folder, const Change& change, FolderLock& lock,
                      Context& context);
// Finishes a change that was committed, and removes all else that a run has left.
arrow::Status Recover(const Place& folder, Context& context);
// Removes what is staged, unless it was committed.
arrow::Status DiscardStaged(const Place& folder, Context& context);

struct PublishedFile {
  std::string path;  // Relative to the folder.
  Entry entry;       // Where the file is now.
};

// Returns the files of a folder, at any depth and sorted by path, as they are once a change that
// has been committed is complete. Of hidden folders it may leave out some.
arrow::Result<std::vector<PublishedFile>> ListPublished(const Place& folder);

// Whether a change has been committed and is not complete.
bool IsChanging(const Place& folder);

}  // namespace bowshot::files
