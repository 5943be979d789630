#include "connector/file/file.h"

namespace bowshot {

const Connector& FileConnector() {
  static const Connector connector{};
  return connector;
}

}  // namespace bowshot
