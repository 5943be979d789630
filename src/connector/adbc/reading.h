#pragma once

#include <memory>
#include <string>
#include <vector>

#include <arrow/result.h>

#include "connector/adbc/vendor.h"

namespace bowshot::adbc {

// Returns the outputs as the columns of a SELECT.
std::vector<std::string> SelectList(const sql::Dialect& dialect,
                                    const std::vector<Output>& outputs);

// Whether `*` would read the outputs as well as their SelectList() does.
bool ReadAsTheyAre(const std::vector<Output>& outputs);

// Streams a SELECT of the outputs, mended but not yet cast to their fields.
arrow::Result<std::unique_ptr<BatchReader>> ReadOutputs(const Vendor& vendor,
                                                        std::shared_ptr<Connection> connection,
                                                        const std::string& select,
                                                        const std::vector<Output>& outputs,
                                                        Lane lane);

// Refuses a date, a time or a timestamp, at any depth, that stands for what Arrow cannot say:
// infinity or 24:00:00. The limits are those of the real values, whatever their unit.
arrow::Status RefuseEndless(const arrow::Array& values, const arrow::Field& field,
                            int32_t first_day, int64_t first_instant);

}  // namespace bowshot::adbc
