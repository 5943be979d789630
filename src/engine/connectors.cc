#include "engine/connectors.h"

#include <algorithm>
#include <array>

#include "connector/adbc/adbc.h"
#include "connector/file/file.h"
#include "connector/ingest/ingest.h"
#include "connector/mysql/mysql.h"
#include "connector/postgres/postgres.h"
#include "connector/sqlite/sqlite.h"
#include "core/context.h"
#include "core/error.h"
#include "core/strings.h"
#include "sql/load_options.h"

namespace bowshot {
namespace {

struct Scheme {
  std::string_view name;
  const Connector& (*connector)();
};

constexpr auto kSchemes = std::to_array<Scheme>({
    {"file", FileConnector},
    {"s3", FileConnector},
    {"gs", FileConnector},
    {"az", FileConnector},
    {"postgres", PostgresConnector},
    {"postgresql", PostgresConnector},
    {"mysql", MySqlConnector},
    {"mariadb", MySqlConnector},
    {"sqlite", SqliteConnector},
    {"duckdb", DuckDbConnector},
    {"adbc", AdbcConnector},
    {"grpc", IngestConnector},
    {"grpc+tls", IngestConnector},
    {"zerobus", IngestConnector},
});

// The URL's own word wins over the job's.
bool WantsAdbc(const Location& location, const Job& job) {
  if (const auto own = location.parameters.find("use_adbc"); own != location.parameters.end()) {
    return own->second == "true";
  }
  const auto flag = job.options.find("use-adbc");
  return flag != job.options.end() && flag->second == "true";
}

}  // namespace

arrow::Result<Endpoint> Endpoint::Of(std::string_view text, Context& context) {
  ARROW_ASSIGN_OR_RAISE(auto location, Location::Parse(text));
  for (const std::string& secret : location.secrets) context.AddSecret(secret);
  const auto* scheme = std::ranges::find(kSchemes, location.scheme, &Scheme::name);
  if (scheme == kSchemes.end()) {
    std::vector<std::string> names(kSchemes.size());
    std::ranges::transform(kSchemes, names.begin(), &Scheme::name);
    return UsageError("there is no connector for " + location.scheme + "://. The schemes are " +
                      Join(names, ", "));
  }
  const Connector* connector = &scheme->connector();
  if (connector->pushdown && WantsAdbc(location, context.job())) connector = &AdbcConnector();
  return Endpoint{std::move(location), connector};
}

const std::vector<OptionGroup>& AllOptions() {
  static const std::vector<OptionGroup> all = [] {
    std::vector<OptionGroup> groups = {LoadOptions()};
    for (const Scheme& scheme : kSchemes) {
      for (const OptionGroup& group : scheme.connector().options) {
        if (std::ranges::count(groups, group.title, &OptionGroup::title) == 0)
          groups.push_back(group);
      }
    }
    return groups;
  }();
  return all;
}

}  // namespace bowshot
