#pragma once

#include <memory>

#include <arrow/result.h>

#include "core/options.h"
#include "format/format.h"

namespace bowshot::json {

inline constexpr Option kFlatten{"flatten", Option::Kind::kFlag,
                                 "Make a column of each key of nested objects: address__city"};
inline constexpr Option kFlattenDepth{"flatten-depth", Option::Kind::kInteger,
                                      "Flatten only so many levels of nested objects"};
inline constexpr Option kJsonColumn{"json-column", Option::Kind::kText,
                                    "Read each row whole, into one JSON column of this name"};
inline constexpr Option kJsonRows{"json-rows", Option::Kind::kText,
                                  "The array that holds the rows, such as data or result.items"};
inline constexpr Option kDuplicateKeys{
    "duplicate-keys", Option::Kind::kChoice,
    "The value that counts when an object repeats a key (refuse)", "refuse|first|last"};

// Reads JSON in any layout.
arrow::Result<std::unique_ptr<Source>> OpenSource(const InputFile& file, const ReadRequest& request,
                                                  Context& context);

}  // namespace bowshot::json
