#pragma once

#include <memory>
#include <vector>

#include "connector/file/write/partitioning.h"
#include "connector/file/write/parts.h"

namespace bowshot::files {

// Returns writers of parts in partitions. Their batches have the columns of the maker's encoding
// and, among them, those of the keys that are whole columns.
//
// Rows are sorted into buckets and set aside, on disk once they outgrow memory. A bucket is
// written when its partitions have enough for large files, or else at the end. So each worker has
// one file open, and a partition gets few files, however many there are and in whatever order
// their rows come.
std::unique_ptr<Writers> WritePartitions(PartMaker& maker, std::vector<PartitionKey> keys,
                                         bool ordered, Context& context);

// Whether the column at `index` goes into the paths instead of the files.
bool IsInPath(const std::vector<PartitionKey>& keys, int index);

}  // namespace bowshot::files
