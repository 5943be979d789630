#pragma once

#include <memory>
#include <string>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace bowshot {

class Context;
struct Endpoint;

// Whether the query alone decides which rows are new, by comparing with {incremental_value}.
bool PicksItsOwnRows(const std::string& query);

// Returns the job's query with {incremental_where_cond} and {incremental_value} filled in, in
// the source's SQL. `watermark` may be null.
arrow::Result<std::string> FillQuery(const Endpoint& source,
                                     const std::shared_ptr<arrow::Scalar>& watermark,
                                     Context& context);

}  // namespace bowshot
