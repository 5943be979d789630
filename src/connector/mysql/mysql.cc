#include "connector/mysql/mysql.h"

namespace bowshot {

const Connector& MySqlConnector() {
  static const Connector connector{};
  return connector;
}

}  // namespace bowshot
