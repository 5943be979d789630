#include "core/location.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include <arrow/util/uri.h>

#include "core/error.h"
#include "core/strings.h"

namespace bowshot {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr std::string_view kNameLetters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-";

bool IsOneOf(std::string_view text, std::initializer_list<std::string_view> candidates) {
  return std::ranges::count(candidates, text) > 0;
}

bool IsSecretName(std::string_view name) {
  static constexpr std::array kWords = {
      "password", "passphrase", "pwd",  "secret",   "token",
      "sig",      "credential", "_key", "key_body", "connection_string"};
  const std::string lower = Lower(name);
  return std::ranges::any_of(kWords, [&](auto word) { return lower.find(word) != kNone; });
}

void AddSecret(Location& location, std::string_view encoded) {
  location.secrets.emplace_back(encoded);
  location.secrets.push_back(arrow::util::UriUnescape(encoded));
}

void ParsePath(std::string_view path, Location& location) {
  location.path = path;
  const std::string lower = Lower(path);
  if (lower.ends_with(".duckdb")) {
    location.scheme = "duckdb";
  } else if (lower.ends_with(".sqlite") || lower.ends_with(".sqlite3") || lower.ends_with(".db")) {
    location.scheme = "sqlite";
  } else {
    location.scheme = "file";
  }
}

// "host=db dbname=shop" is a libpq string, but "user=7/part.parquet" is a partition folder.
bool IsKeywordString(std::string_view text) {
  if (text.find(" password=") != kNone) return true;
  const size_t equals = text.find('=');
  if (equals == kNone ||
      !IsOneOf(Trim(text.substr(0, equals)),
               {"host", "hostaddr", "port", "dbname", "user", "password", "service", "sslmode"})) {
    return false;
  }
  std::error_code ignored;
  const bool has_second_keyword = text.find('=', text.find(' ', equals)) != kNone;
  return (has_second_keyword || text.find('/') == kNone) && !std::filesystem::exists(text, ignored);
}

// Takes one value, bare or in single quotes, off the front of `text`.
std::string TakeKeywordValue(std::string_view& text) {
  const bool quoted = text.starts_with('\'');
  std::string value;
  size_t i = quoted ? 1 : 0;
  for (; i < text.size() && (quoted ? text[i] != '\'' : !Trim(text.substr(i, 1)).empty()); ++i) {
    if (text[i] == '\\' && i + 1 < text.size()) ++i;
    value += text[i];
  }
  text = Trim(text.substr(std::min(i + 1, text.size())));
  return value;
}

// libpq reads the string itself. This only finds what may be shown and what may not.
arrow::Status ParseKeywordString(std::string_view text, Location& location) {
  location.scheme = "postgres";
  std::vector<std::string> shown;
  while (!text.empty()) {
    const size_t equals = text.find('=');
    const std::string name(Trim(text.substr(0, equals)));
    if (equals == kNone || name.find_first_not_of(kNameLetters) != kNone) {
      return UsageError(
          "a connection string is a list of keyword=value; put a value with spaces in single "
          "quotes");
    }
    text = Trim(text.substr(equals + 1));
    const std::string value = TakeKeywordValue(text);
    if (IsSecretName(name)) location.secrets.push_back(value);
    if (IsOneOf(name, {"host", "hostaddr", "port", "dbname", "user", "service"})) {
      shown.push_back(name + "=");
      shown.back() += value;
    }
  }
  location.display = Join(shown, " ");
  return arrow::Status::OK();
}

// Moves the query of a URL into the location's parameters, and returns what is before it.
std::string_view TakeQuery(std::string_view url, Location& location) {
  size_t mark = url.find('?');
  for (; mark != kNone; mark = url.find('?', mark + 1)) {
    const size_t after_name = url.find_first_not_of(kNameLetters, mark + 1);
    if (after_name != kNone && after_name > mark + 1 && url[after_name] == '=') break;
  }
  for (size_t at = mark; at != kNone;) {
    const size_t next = url.find('&', at + 1);
    const std::string_view pair = url.substr(at + 1, next - at - 1);
    const std::string_view name = pair.substr(0, pair.find('='));
    const std::string_view value = pair.substr(std::min(name.size() + 1, pair.size()));
    const std::string key = arrow::util::UriUnescape(name);
    if (IsSecretName(key)) AddSecret(location, value);
    if (!key.empty()) location.parameters[key] = arrow::util::UriUnescape(value);
    at = next;
  }
  return url.substr(0, mark);
}

// Takes "user:password@" off the front of `authority`, and returns how it may be shown.
std::string TakeLogin(std::string_view& authority, Location& location) {
  const size_t at = authority.rfind('@');
  if (at == kNone) return "";
  const std::string_view login = authority.substr(0, at);
  const std::string_view user = login.substr(0, login.find(':'));
  authority.remove_prefix(at + 1);
  location.user = arrow::util::UriUnescape(user);
  if (user.size() < login.size()) {
    const std::string_view password = login.substr(user.size() + 1);
    location.password = arrow::util::UriUnescape(password);
    AddSecret(location, password);
    // A client that ends the password at its first "@" quotes the rest as a host name.
    if (const size_t inner = password.find('@'); inner != kNone) {
      AddSecret(location, password.substr(inner + 1));
    }
  }
  return std::string(user) + "@";
}

// Whether what was taken for the host, and would be shown, may be the start of a password.
bool EndsInsidePassword(std::string_view authority, std::string_view database,
                        std::string_view after_authority) {
  const size_t colon = authority.rfind(':');
  if (colon == kNone || after_authority.find('@') == kNone) return false;
  const bool has_host = authority.find('@') != kNone || authority.ends_with(']');
  return database.find('@') != kNone || !(has_host || ParseInteger(authority.substr(colon + 1)));
}

arrow::Status ParseUrl(std::string_view scheme, std::string_view rest, Location& location) {
  location.scheme = Lower(scheme);
  const std::string_view whole = rest;
  rest = TakeQuery(whole, location);
  location.display = location.scheme + "://";
  if (IsOneOf(location.scheme, {"file", "sqlite", "duckdb"})) {
    location.display += rest;
    location.path = rest;
    if (location.scheme == "file") ParsePath(rest, location);
    return arrow::Status::OK();
  }
  std::string_view authority = rest.substr(0, rest.find('/'));
  const std::string_view path = rest.substr(authority.size());
  const std::string_view after_authority = whole.substr(authority.size());
  const bool object_store = IsOneOf(location.scheme, {"s3", "gs", "az"});
  if (EndsInsidePassword(authority, object_store ? "" : path, after_authority)) {
    return UsageError("the " + location.scheme +
                      " URL has a \"/\" or \"?\" before its last \"@\". In a password, write these "
                      "as %2F, %3F and %40");
  }
  location.display += TakeLogin(authority, location);
  location.display.append(authority).append(path);
  location.host = arrow::util::UriUnescape(authority);
  location.path = object_store ? std::string(path) : arrow::util::UriUnescape(path);
  return arrow::Status::OK();
}

}  // namespace

arrow::Result<Location> Location::Parse(std::string_view text) {
  if (text.empty()) return UsageError("a source or target is empty");
  Location location;
  location.text = text;
  const size_t scheme_end = text.find_first_not_of(kNameLetters);
  if (scheme_end != kNone && scheme_end > 0 && text.substr(scheme_end).starts_with("://")) {
    ARROW_RETURN_NOT_OK(
        ParseUrl(text.substr(0, scheme_end), text.substr(scheme_end + 3), location));
  } else if (IsKeywordString(text)) {
    ARROW_RETURN_NOT_OK(ParseKeywordString(Trim(text), location));
  } else if (const size_t at = text.find('@'); at != kNone &&
                                               std::ranges::count(text.substr(0, at), ':') > 0 &&
                                               text.find(':') < text.find('/')) {
    // A mistyped URL would else be printed, password and all, as a missing file.
    return UsageError(
        "a source or target looks like a URL but does not begin like one, as in "
        "postgres://user:password@host/db. If it is a path, put ./ before it");
  } else {
    location.display = text;
    ParsePath(text, location);
  }
  return location;
}

}  // namespace bowshot
