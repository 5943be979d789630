#include "connector/postgres/postgres.h"

namespace bowshot {

const Connector& PostgresConnector() {
  static const Connector connector{};
  return connector;
}

}  // namespace bowshot
