#pragma once

#include <vector>

#include <arrow/type_fwd.h>

namespace bowshot {

struct ReadRequest;

// Returns the ascending positions of the columns of a file that a request needs. A name that the
// file lacks is no error: another file, or the folder's name, may supply it.
std::vector<int> WantedColumns(const arrow::FieldVector& fields, const ReadRequest& request);

}  // namespace bowshot
