#include "config/connections.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <utility>

#include "core/strings.h"
#include "engine/column_names.h"

namespace bowshot::config {
namespace {

Node Holding(Node member) {
  Node map{.file = member.file, .line = member.line};
  map.Set(std::move(member));
  return map;
}

std::string InFolder(const Environment& environment, const char* variable, const std::string& usual,
                     const std::string& file) {
  const std::string folder = environment.Get(variable);
  return (folder.empty() ? environment.Get("HOME") + "/" + usual : folder) + "/" + file;
}

arrow::Result<Node> LoadIfThere(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored) ? Node::Load(path) : Node{};
}

// Fills in {{ env_var('NAME') }} and {{ env_var('NAME', 'default') | as_number }}.
std::string WithDbtVariables(std::string text, const Environment& environment) {
  constexpr std::string_view kCall = "env_var(";
  for (size_t open = 0; (open = text.find("{{", open)) != std::string::npos;) {
    const size_t call = text.find(kCall, open);
    const size_t close = text.find("}}", open);
    if (close == std::string::npos || call > close) break;
    std::string inside =
        text.substr(call + kCall.size(), text.find(')', call) - call - kCall.size());
    std::ranges::replace(inside, '\'', '"');
    const auto arguments = SplitList(inside);
    std::string value = arguments.empty() ? "" : environment.Get(arguments[0]);
    if (value.empty() && arguments.size() > 1) value = arguments[1];
    text.replace(open, close + 2 - open, value);
    open += value.size();
  }
  return text;
}

// Keeps what says how to connect; the rest of a profile is about dbt's own work.
Node FromDbt(const Node& output, const Environment& environment) {
  static const std::map<std::string, std::string> names = {{"type", "type"},
                                                           {"host", "host"},
                                                           {"server", "host"},
                                                           {"port", "port"},
                                                           {"user", "user"},
                                                           {"username", "user"},
                                                           {"pass", "password"},
                                                           {"password", "password"},
                                                           {"dbname", "database"},
                                                           {"database", "database"},
                                                           {"schema", "schema"},
                                                           {"role", "role"},
                                                           {"path", "instance"},
                                                           {"sslmode", "sslmode"},
                                                           {"sslcert", "sslcert"},
                                                           {"sslkey", "sslkey"},
                                                           {"sslrootcert", "sslrootcert"}};
  Node properties{.file = output.file, .line = output.line};
  for (Node member : output.items) {
    const auto name = names.find(member.key);
    if (name == names.end()) continue;
    member.key = name->second;
    member.text = WithDbtVariables(member.text, environment);
    properties.Set(std::move(member));
  }
  return properties;
}

}  // namespace

arrow::Result<Connections> Connections::Load(Environment& environment) {
  Connections connections;
  connections.Add("LOCAL", "built-in", Holding(Given("type", "file")));
  ARROW_ASSIGN_OR_RAISE(const Node own, LoadIfThere(OwnConnectionsFile(environment)));
  ARROW_ASSIGN_OR_RAISE(const Node slings,
                        LoadIfThere(InFolder(environment, "SLING_HOME_DIR", ".sling", "env.yaml")));
  // The first to set a variable wins, and the last to name a connection.
  for (const Node* file : {&own, &slings}) {
    for (const char* key : {"env", "variables"}) {
      for (const Node& variable : (*file)[key].items)
        environment.SetUnlessSet(variable.key, environment.Expand(variable.text));
    }
  }
  ARROW_ASSIGN_OR_RAISE(const Node dbt, LoadIfThere(InFolder(environment, "DBT_PROFILES_DIR",
                                                             ".dbt", "profiles.yml")));
  for (const Node& profile : dbt.items) {
    for (const Node& output : profile["outputs"].items) {
      connections.Add(profile.key + "_" + output.key, dbt.file, FromDbt(output, environment));
    }
  }
  ARROW_RETURN_NOT_OK(connections.AddFile(slings, environment));
  ARROW_RETURN_NOT_OK(connections.AddFile(own, environment));
  for (const char* variable : {"ENV_YAML", "SLING_ENV_YAML"}) {
    ARROW_ASSIGN_OR_RAISE(const Node file,
                          Node::Parse(environment.Get(variable), std::string("$") + variable));
    ARROW_RETURN_NOT_OK(connections.AddFile(file, environment));
  }
  connections.AddVariables(environment.values());
  return connections;
}

arrow::Status Connections::AddFile(const Node& file, Environment& environment) {
  ARROW_RETURN_NOT_OK(file.CheckKeys(SplitList("connections,env,variables")));
  for (const Node& variable : file["env"].items)
    environment.SetUnlessSet(variable.key, environment.Expand(variable.text));
  for (Node properties : file["connections"].items) {
    const std::string name = properties.key;
    if (properties.kind == Node::Kind::kScalar) {
      properties.key = "url";
      properties = Holding(properties);
    }
    for (Node& property : properties.items) {
      property.key = property.key.starts_with("adbc.") ? property.key : Lower(property.key);
      property.text = environment.Expand(property.text);
    }
    Add(name, file.file, std::move(properties));
  }
  return arrow::Status::OK();
}

void Connections::AddVariables(const Environment::Values& variables) {
  for (const auto& [name, value] : variables) {
    Node properties;
    if (value.find("://") < value.find_first_of(" \n{")) {
      properties = Holding(Given("url", value));
    } else if (value.find("type") != std::string::npos || value.find("url") != std::string::npos) {
      properties = Node::Parse(value, "$" + name).ValueOr(Node{});
    }
    if (Connection::Supports(Connection::TypeOf(properties)))
      Add(name, "environment", std::move(properties));
  }
}

void Connections::Add(const std::string& name, std::string origin, Node properties) {
  entries_[Upper(name)] = {std::move(origin), std::move(properties)};
}

arrow::Result<Connection> Connections::Find(const Node& reference) const {
  ARROW_ASSIGN_OR_RAISE(const std::string text, reference.Text());
  if (const auto entry = entries_.find(Upper(text)); entry != entries_.end()) {
    return Connection::Of(entry->first, entry->second.properties);
  }
  if (text.find_first_of(":./=") != std::string::npos) {
    Node url = reference;
    url.key = "url";
    const Node properties = Holding(url);
    return Connection::Of(Connection::Supports(Connection::TypeOf(properties))
                              ? Connection::TypeOf(properties)
                              : "URL",
                          properties);
  }
  std::vector<std::string> names;
  names.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) names.push_back(name);
  const auto nearest = Nearest(text, names);
  return reference.Problem("there is no connection " + Quote(text) + ". " +
                           (nearest ? "Did you mean " + *nearest + "?" : "See bowshot conns list"));
}

std::string OwnConnectionsFile(const Environment& environment) {
  return InFolder(environment, "BOWSHOT_HOME_DIR", ".bowshot", "env.yaml");
}

arrow::Result<std::string> ResolveEnd(const std::string& text) {
  // Only capitals, so that a folder called out/ is never sent to a connection called OUT.
  const std::string name = text.substr(0, text.find('/'));
  const auto is_capital = [](unsigned char c) {
    return std::isupper(c) != 0 || std::isdigit(c) != 0 || c == '_';
  };
  std::error_code ignored;
  if (name.empty() || !std::ranges::all_of(name, is_capital) ||
      std::filesystem::exists(name, ignored))
    return text;
  Environment environment = Environment::OfProcess();
  ARROW_ASSIGN_OR_RAISE(const auto connections, Connections::Load(environment));
  if (!connections.entries().contains(name)) return text;
  ARROW_ASSIGN_OR_RAISE(const Connection connection, connections.Find(Given("", name)));
  if (connection.is_database && text != name) {
    return Node{}.Problem(name + " is a database: name its table with --table or --into");
  }
  environment.Export();
  return connection.Locate(text.substr(std::min(text.size(), name.size() + 1)));
}

}  // namespace bowshot::config
