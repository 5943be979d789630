#include "connector/adbc/adbc.h"

#include "connector/adbc/source.h"
#include "connector/adbc/target.h"
#include "core/context.h"

namespace bowshot {
namespace {

constexpr Option kOptions[] = {
    {"use-adbc", Option::Kind::kFlag,
     "Reach Postgres, MySQL and SQLite through their ADBC drivers"},
};

// The engine has acted on the flag by choosing this connector, which makes it one that applies.
Context& Acknowledge(Context& context) {
  context.options().Flag(kOptions[0]);
  return context;
}

}  // namespace

const Connector& AdbcConnector() {
  static const Connector connector{
      .pushdown = true,
      .options = {{"ADBC", kOptions}},
      .open_source =
          [](const Location& location, const ReadRequest& request, Context& context) {
            return adbc::OpenSource(location, request, Acknowledge(context));
          },
      .open_target =
          [](const Location& location, const TargetRequest& request, Context& context) {
            return adbc::OpenTarget(location, request, Acknowledge(context));
          },
      .open_catalog = adbc::OpenCatalog};
  return connector;
}

const Connector& DuckDbConnector() { return AdbcConnector(); }

}  // namespace bowshot
