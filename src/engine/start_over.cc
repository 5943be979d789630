#include "engine/start_over.h"

#include <algorithm>

#include "core/context.h"
#include "core/error.h"
#include "core/source.h"

namespace bowshot {

arrow::Status StartOverOnMiss(Context& context, const std::vector<Source*>& sources,
                              const std::function<arrow::Status()>& attempt) {
  arrow::Status first = attempt();
  const auto open_ended = [](const Source* source) { return source->traits().open_ended; };
  if (!IsGuessMissed(first) &&
      !(IsUnknownColumn(first) && std::ranges::any_of(sources, open_ended))) {
    return first;
  }
  context.Notice(first.message() + ". Looking at every value and starting over");
  context.Rearm();
  for (Source* source : sources) {
    if (source->traits().guessed || open_ended(source)) ARROW_RETURN_NOT_OK(source->Survey());
  }
  arrow::Status second = attempt();
  if (!IsGuessMissed(second)) return second;
  return arrow::Status::Invalid("the source changed while it was read: ", second.message());
}

}  // namespace bowshot
