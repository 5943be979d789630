#include "connector/sqlite/sqlite.h"

#include "connector/sqlite/source.h"
#include "connector/sqlite/target.h"

namespace bowshot {

const Connector& SqliteConnector() {
  static const Connector connector{.pushdown = true,
                                   .open_source = sqlite::OpenSource,
                                   .open_target = sqlite::OpenTarget,
                                   .open_catalog = sqlite::OpenCatalog};
  return connector;
}

}  // namespace bowshot
