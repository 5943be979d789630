#pragma once

#include <memory>

#include <arrow/result.h>

#include "connector/file/store/store.h"
#include "core/options.h"
#include "core/sink.h"

namespace bowshot::files {

inline constexpr Option kPartitionBy{
    "partition-by", Option::Kind::kList,
    "Write a folder for each value of these columns, or of year(c), month(c), day(c), hour(c), "
    "minute(c), week(c), date(c) or year_month(c)"};
inline constexpr Option kPartNames{
    "part-names", Option::Kind::kChoice,
    "How parts are named: by the time of their load, or as Sling does", "dated|sling"};
inline constexpr Option kFileMaxRows{"file-max-rows", Option::Kind::kInteger,
                                     "Write a folder of parts with at most this many rows"};
inline constexpr Option kFileMaxBytes{
    "file-max-bytes", Option::Kind::kBytes,
    "Write a folder of parts of up to about this size (default: 512MiB; 0: no limit)"};

// Whether an option was given that only a folder can honour.
bool AsksForFolder(const Options& options);

// Opens a folder of parts. Unless `dry_run`, the target holds the folder's lock until it is
// destroyed, and first clears up after any run that was cut short.
arrow::Result<std::unique_ptr<Target>> OpenFolderTarget(Place folder, bool dry_run,
                                                        Context& context);

}  // namespace bowshot::files
