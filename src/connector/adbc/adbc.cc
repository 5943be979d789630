#include "connector/adbc/adbc.h"

namespace bowshot {

const Connector& AdbcConnector() {
  static const Connector connector{};
  return connector;
}

const Connector& DuckDbConnector() {
  static const Connector connector{};
  return connector;
}

}  // namespace bowshot
