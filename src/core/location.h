#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

namespace bowshot {

// A parsed SOURCE or TARGET. Only `display` may be printed.
struct Location {
  // In lower case. A plain path, or "-", is "file"; one that ends in .duckdb, .sqlite or .db
  // has that database's scheme; a libpq keyword string is "postgres".
  std::string scheme;
  std::string text;     // As typed.
  std::string display;  // Without the password and the query.

  // The parts of a URL, percent-decoded but for the path of a file or an object. For file://,
  // sqlite:// and duckdb://, all that follows the two slashes is the path, so that three slashes
  // begin an absolute one. The query begins at the first "?name=", since "?" is also a wildcard.
  std::string user;
  std::optional<std::string> password;
  std::string host;  // With the port, if any.
  std::string path;
  std::map<std::string, std::string, std::less<>> parameters;

  std::vector<std::string> secrets;  // Each spelling of each secret in `text`.

  static arrow::Result<Location> Parse(std::string_view text);
};

}  // namespace bowshot
