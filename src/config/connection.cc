#include "config/connection.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include <arrow/util/uri.h>

#include "core/location.h"
#include "core/strings.h"

namespace bowshot::config {
namespace {

using arrow::util::UriEscape;
using Properties = std::map<std::string, std::string, std::less<>>;

enum class Shape { kServer, kEmbedded, kStore, kDriver };

struct Kind {
  std::string_view type;
  std::string_view scheme;
  Shape shape;
  // The properties that become URL parameters. "a=b" is called a by Sling and b by us.
  std::string_view parameters;
};

constexpr Kind kKinds[] = {
    {"postgres", "postgres", Shape::kServer,
     "sslmode,sslrootcert,sslcert,sslkey,connect_timeout,options,application_name,use_adbc"},
    {"mysql", "mysql", Shape::kServer, "tls,ssl-mode,ssl-ca,ssl-cert,ssl-key,socket,use_adbc"},
    {"mariadb", "mariadb", Shape::kServer, "tls,ssl-mode,ssl-ca,ssl-cert,ssl-key,socket,use_adbc"},
    {"sqlite", "sqlite", Shape::kEmbedded, "use_adbc"},
    {"duckdb", "duckdb", Shape::kEmbedded, "use_adbc"},
    {"adbc", "adbc", Shape::kDriver, "uri,adbc_uri=uri,driver_entrypoint=entrypoint"},
    {"file", "file", Shape::kStore, ""},
    {"s3", "s3", Shape::kStore,
     "access_key_id,secret_access_key,session_token,region,endpoint,profile,role_arn,anonymous"},
    {"gs", "gs", Shape::kStore, "key_file,key_body,endpoint,anonymous"},
    {"azure", "az", Shape::kStore,
     "account,account_key,conn_str=connection_string,sas_token,endpoint,anonymous"},
};

constexpr std::string_view kAzureHost = ".blob.core.windows.net";

const Kind* KindOf(std::string_view type) {
  const auto* kind = std::ranges::find(kKinds, type, &Kind::type);
  return kind == std::end(kKinds) ? nullptr : kind;
}

std::vector<std::string> KnownProperties(const Kind& kind) {
  constexpr std::string_view kByShape[] = {
      "host,port,user,username,password,database,schema,role,statement_timeout", "instance,schema",
      "bucket,container,sas_svc_url", "driver,driver_name,schema"};
  auto known =
      SplitList("type,url,description," + std::string(kByShape[static_cast<int>(kind.shape)]));
  for (const std::string& parameter : SplitList(kind.parameters))
    known.push_back(parameter.substr(0, parameter.find('=')));
  return known;
}

// Moves a URL's parts into the properties that are not set. Its parameters stay parameters.
arrow::Status TakeApart(const std::string& url, const Kind& kind, Properties& properties,
                        Properties& parameters) {
  ARROW_ASSIGN_OR_RAISE(const Location location, Location::Parse(url));
  for (const auto& [name, value] : location.parameters) {
    const bool ours = name == "schema" || name == "role" || name == "statement_timeout";
    (ours ? properties : parameters).emplace(name, value);
  }
  const bool s3 = kind.type == "s3";
  if (!location.user.empty()) properties.emplace(s3 ? "access_key_id" : "user", location.user);
  if (location.password)
    properties.emplace(s3 ? "secret_access_key" : "password", *location.password);
  std::string_view path = location.path;
  if (kind.shape == Shape::kServer) {
    properties.emplace("host", location.host);
    properties.emplace("database", path.substr(path.empty() ? 0 : 1));
  } else if (kind.shape == Shape::kDriver) {
    properties.emplace("driver", location.host + location.path);
  } else if (location.host.ends_with(kAzureHost)) {
    properties.emplace("account", location.host.substr(0, location.host.find('.')));
    path.remove_prefix(path.empty() ? 0 : 1);
    properties.emplace("bucket", path.substr(0, path.find('/')));
    properties.emplace("instance", path.substr(std::min(path.size(), path.find('/'))));
  } else {
    properties.emplace("bucket", location.host);
    properties.emplace("instance", path);
  }
  return arrow::Status::OK();
}

// Turns Sling's session properties into what the client library takes.
void AddSessionParameters(const Kind& kind, Properties& properties, Properties& parameters) {
  if (kind.type == "postgres") {
    for (const std::string name : {"role", "statement_timeout"}) {
      if (properties[name].empty()) continue;
      std::string& options = parameters["options"].append(" -c " + name + "=");
      for (const char c : properties[name])
        options.append(c == ' ' || c == '\\' ? 1 : 0, '\\') += c;
    }
  }
  if (const std::string& url = properties["sas_svc_url"]; !url.empty()) {
    parameters.emplace("sas_token", url.substr(url.find('?') + 1));
  }
}

std::string ServerAddress(Properties& properties) {
  std::string address =
      UriEscape(properties["user"].empty() ? properties["username"] : properties["user"]);
  if (!properties["password"].empty()) address += ":" + UriEscape(properties["password"]);
  if (!address.empty()) address += "@";
  // A socket's folder has slashes; a port and an IPv6 address have colons that must stay.
  address +=
      properties["host"].starts_with('/') ? UriEscape(properties["host"]) : properties["host"];
  if (!properties["port"].empty()) address += ":" + properties["port"];
  return address + "/" + UriEscape(properties["database"]);
}

// Only libpq can take "host=db dbname=shop" apart, so it is passed on whole.
arrow::Result<Connection> OfKeywords(Connection connection, const Node& node) {
  const Node& url = node["url"];
  const auto location = Location::Parse(url.text);
  if (!location.ok() || location->scheme != "postgres")
    return url.Problem("url takes postgres://... or a list of keyword=value");
  ARROW_RETURN_NOT_OK(node.CheckKeys(SplitList("type,url,description,schema")));
  connection.is_database = true;
  connection.schema = node["schema"].text;
  connection.base = url.text;
  return connection;
}

std::string FirstOf(const std::string& a, const std::string& b) { return a.empty() ? b : a; }

}  // namespace

std::string Connection::TypeOf(const Node& properties) {
  std::string type = Lower(properties["type"].text);
  if (const std::string& url = properties["url"].text; type.empty() && !url.empty()) {
    const auto location = Location::Parse(url);
    type = !location.ok()                         ? Lower(url.substr(0, url.find("://")))
           : location->host.ends_with(kAzureHost) ? "azure"
                                                  : location->scheme;
  }
  const Properties aliases = {{"postgresql", "postgres"}, {"az", "azure"}, {"local", "file"}};
  return aliases.contains(type) ? aliases.at(type) : type;
}

bool Connection::Supports(std::string_view type) { return KindOf(type) != nullptr; }

arrow::Result<Connection> Connection::Of(const std::string& name, const Node& properties) {
  Connection connection{.name = name, .type = TypeOf(properties)};
  const Kind* kind = KindOf(connection.type);
  if (!kind) {
    std::vector<std::string> types;
    for (const Kind& known : kKinds) types.emplace_back(known.type);
    return properties.Problem("connection " + name +
                              " is not of a supported type: " + Join(types, ", "));
  }
  Properties given;
  Properties parameters;
  Node checked = properties;
  std::erase_if(checked.items, [](const Node& member) { return member.key.starts_with("adbc."); });
  ARROW_RETURN_NOT_OK(checked.CheckKeys(KnownProperties(*kind)));
  for (const Node& member : properties.items) {
    ARROW_ASSIGN_OR_RAISE((member.key.starts_with("adbc.") ? parameters : given)[member.key],
                          member.Text());
  }
  if (kind->type == "postgres" && !properties["url"].text.empty() &&
      properties["url"].text.find("://") >= properties["url"].text.find('=')) {
    return OfKeywords(std::move(connection), properties);
  }
  if (given.contains("url")) ARROW_RETURN_NOT_OK(TakeApart(given["url"], *kind, given, parameters));
  for (const std::string& parameter : SplitList(kind->parameters)) {
    const auto names = SplitList(parameter, '=');
    if (!given[names.front()].empty()) parameters[names.back()] = given[names.front()];
  }
  AddSessionParameters(*kind, given, parameters);

  connection.is_database = kind->shape != Shape::kStore;
  connection.schema = given["schema"];
  connection.account = given["account"];
  connection.database = FirstOf(given["database"], FirstOf(given["container"], given["bucket"]));
  connection.base = std::string(kind->scheme) + "://";
  if (kind->shape == Shape::kServer) {
    connection.base += ServerAddress(given);
  } else if (kind->shape == Shape::kDriver) {
    connection.base += FirstOf(given["driver"], given["driver_name"]);
  } else {
    connection.base += connection.database + given["instance"];
  }
  for (const auto& [key, value] : parameters) {
    connection.query += (connection.query.empty() ? "?" : "&") + key + "=" + UriEscape(value);
  }
  return connection;
}

std::string Connection::Locate(std::string_view path) const {
  if (is_database || path.empty()) return base + query;
  if (path == "-") return "-";
  if (const size_t host = path.find(kAzureHost);
      type == "azure" && host != std::string_view::npos) {
    return "az:/" + std::string(path.substr(host + kAzureHost.size())) + query;
  }
  if (path.find("://") != std::string_view::npos) return std::string(path) + query;
  if (type == "file" && path.starts_with('/')) return "file://" + std::string(path);
  if (path.starts_with('/')) path.remove_prefix(1);
  return base + (base.ends_with('/') ? "" : "/") + std::string(path) + query;
}

}  // namespace bowshot::config
