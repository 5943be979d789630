#pragma once

#include <functional>
#include <vector>

#include <arrow/status.h>

namespace bowshot {

class Context;
class Source;

// Runs `attempt`. If a guessed type turns out wrong, or a column may yet turn up, surveys the
// sources and runs it once more. A failed attempt must leave nothing behind.
arrow::Status StartOverOnMiss(Context& context, const std::vector<Source*>& sources,
                              const std::function<arrow::Status()>& attempt);

}  // namespace bowshot
