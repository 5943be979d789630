#include "connector/postgres/postgres.h"

#include <array>

#include "connector/postgres/options.h"
#include "connector/postgres/source.h"
#include "connector/postgres/target.h"

namespace bowshot {

const Connector& PostgresConnector() {
  static constexpr std::array kOptions = {postgres::kSpecialValues, postgres::kReplaceNul,
                                          postgres::kSnapshot};
  static const Connector connector{.pushdown = true,
                                   .options = {{"Postgres", kOptions}},
                                   .open_source = postgres::OpenSource,
                                   .open_target = postgres::OpenTarget,
                                   .open_catalog = postgres::OpenCatalog};
  return connector;
}

}  // namespace bowshot
