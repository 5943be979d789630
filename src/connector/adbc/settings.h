#pragma once

#include <map>
#include <string>
#include <vector>

#include <arrow/result.h>

namespace bowshot {
struct Location;
}

namespace bowshot::adbc {

using Values = std::map<std::string, std::string>;

// Which driver to load, and what to tell it.
struct Settings {
  std::string driver;  // A name, or the path of a manifest or a library.
  std::string entrypoint;
  std::string file;  // The canonical path of an embedded database, where that is known.
  Values database;
  Values connection;
  Values statement;

  // Takes an adbc:// URL, or the location of a database that has a known driver.
  static arrow::Result<Settings> Of(const Location& location);

  // What must not be printed, beyond Location::secrets.
  std::vector<std::string> Secrets() const;
};

}  // namespace bowshot::adbc
