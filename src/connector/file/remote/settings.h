#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include <arrow/result.h>

#include "core/location.h"

namespace bowshot {
class Context;
}

namespace bowshot::files {

// The settings of an object store: the parameters of its URL, or else environment variables.
class Settings {
 public:
  Settings(const Location& location, Context& context) : location_(location), context_(context) {}

  // Refuses a parameter that is not one of `known`.
  arrow::Status Check(std::initializer_list<std::string_view> known) const;

  // Each returns the first that is set, or else an empty text.
  std::string Get(std::string_view parameter,
                  std::initializer_list<const char*> variables = {}) const;
  std::string Secret(std::string_view parameter,
                     std::initializer_list<const char*> variables = {}) const;

  bool Flag(std::string_view parameter) const;

 private:
  const Location& location_;
  Context& context_;
};

// A server other than the provider's own. `authority` is empty if there is none.
struct Endpoint {
  std::string scheme = "https";
  std::string authority;
  std::string path;  // Empty, or with a first slash.

  // Reads "http://localhost:9000" or "storage.example.com".
  static arrow::Result<Endpoint> Parse(std::string_view url);
};

}  // namespace bowshot::files
