#include "connector/sqlite/sqlite.h"

namespace bowshot {

const Connector& SqliteConnector() {
  static const Connector connector{};
  return connector;
}

}  // namespace bowshot
