#include "connector/ingest/ingest.h"

#include "connector/ingest/settings.h"
#include "connector/ingest/target.h"
#include "core/catalog.h"
#include "core/error.h"
#include "core/location.h"
#include "core/source.h"

namespace bowshot {
namespace {

template <typename T, typename... Rest>
arrow::Result<std::unique_ptr<T>> Unreadable(const Location& location, Rest... /*rest*/) {
  return UsageError(location.display + " is a stream, which takes rows and cannot be read");
}

}  // namespace

const Connector& IngestConnector() {
  static const Connector connector{.pushdown = true,  // It holds named tables.
                                   .options = {ingest::TargetOptions()},
                                   .open_source = Unreadable<Source, const ReadRequest&, Context&>,
                                   .open_target = ingest::OpenTarget,
                                   .open_catalog = Unreadable<Catalog, Context&>};
  return connector;
}

}  // namespace bowshot
