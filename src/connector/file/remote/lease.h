#pragma once

#include <memory>
#include <string>

#include <arrow/result.h>

#include "connector/file/remote/object_store.h"

namespace bowshot::files {

// Locks a folder of an object store, which must outlive the lock.
//
// A run puts an object of its own into the work folder and then lists it. As listings show every
// finished write, of two runs at least one sees the other, and gives way. The holder renews its
// object as long as it lives. One that is stale, or whose process on this machine is gone, counts
// for nothing and is removed, which its owner finds out before it would commit.
arrow::Result<std::unique_ptr<FolderLock>> TakeLease(ObjectStore& store, const std::string& folder);

}  // namespace bowshot::files
