#include "connector/mysql/mysql.h"

#include "connector/mysql/source.h"
#include "connector/mysql/target.h"

namespace bowshot {

const Connector& MySqlConnector() {
  static const Connector connector{.pushdown = true,
                                   .options = {mysql::SourceOptions()},
                                   .open_source = mysql::OpenSource,
                                   .open_target = mysql::OpenTarget,
                                   .open_catalog = mysql::OpenCatalog};
  return connector;
}

}  // namespace bowshot
