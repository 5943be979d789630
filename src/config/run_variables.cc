// RunVariables() of stream.h.

#include <array>
#include <ctime>
#include <utility>

#include "config/replication.h"
#include "config/stream.h"
#include "core/strings.h"

namespace bowshot::config {
namespace {

void SetClock(Variables& variables) {
  constexpr std::pair<const char*, const char*> kFormats[] = {
      {"YYYY", "%Y"},
      {"YY", "%y"},
      {"MMM", "%b"},
      {"MM", "%m"},
      {"DD", "%d"},
      {"DDD", "%a"},
      {"HH", "%H"},
      {"hh", "%I"},
      {"mm", "%M"},
      {"ss", "%S"},
      {"timestamp.date", "%F"},
      {"timestamp.datetime", "%F %T"},
      {"timestamp.rfc3339", "%FT%T%z"},
      {"timestamp.unix", "%s"},
      {"timestamp.file_name", "%Y_%m_%d_%H%M%S"},
      {"run_timestamp", "%Y_%m_%d_%H%M%S"}};
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  for (const auto& [name, format] : kFormats) {
    std::array<char, 40> text{};
    std::strftime(text.data(), text.size(), format, &local);
    variables.Set(name, text.data());
    if (std::string_view(name).size() <= 4)
      variables.Set(std::string("timestamp.") + name, text.data());
  }
}

void SetConnection(const std::string& side, const Connection& connection, Variables& variables) {
  variables.Set(side + ".name", Lower(connection.name));
  variables.Set(side + ".type", connection.type);
  variables.Set(side + ".kind", connection.is_database ? "database" : "file");
  variables.Set(side + ".account", connection.account);
  variables.Set(side + ".schema", connection.schema);
  variables.Set(side + ".database", connection.is_database ? connection.database : "");
  for (const char* name : {".bucket", ".container"})
    variables.Set(side + name, connection.is_database ? "" : connection.database);
}

}  // namespace

Variables RunVariables(const Replication& replication, const std::string& target_schema) {
  Variables variables;
  for (const auto& [name, value] : replication.environment.values())
    variables.Set("env." + name, value);
  SetClock(variables);
  SetConnection("source", replication.source, variables);
  SetConnection("target", replication.target, variables);
  variables.Set("target.schema", target_schema);
  return variables;
}

}  // namespace bowshot::config
