#include "config/environment.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <fstream>

#include <unistd.h>

#include "core/strings.h"

namespace bowshot::config {

Environment Environment::OfProcess() {
  Environment environment;
  for (char** entry = environ; *entry; ++entry) {
    const std::string_view pair = *entry;
    const size_t equals = pair.find('=');
    environment.SetUnlessSet(std::string(pair.substr(0, equals)),
                             std::string(pair.substr(equals + 1)));
  }
  std::ifstream file(".env.sling");
  for (std::string line; std::getline(file, line);) {
    std::string_view pair = Trim(line);
    if (pair.starts_with("export ")) pair.remove_prefix(std::string_view("export ").size());
    const size_t equals = pair.find('=');
    if (pair.starts_with('#') || equals == std::string_view::npos) continue;
    std::string_view value = Trim(pair.substr(equals + 1));
    const bool quoted =
        value.size() >= 2 && value.front() == value.back() && (value[0] == '"' || value[0] == '\'');
    if (quoted) value = value.substr(1, value.size() - 2);
    environment.SetUnlessSet(std::string(Trim(pair.substr(0, equals))), std::string(value));
  }
  return environment;
}

std::string Environment::Get(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? "" : found->second;
}

std::string Environment::Expand(std::string_view text) const {
  std::string expanded;
  for (size_t dollar = 0; (dollar = text.find('$')) != std::string_view::npos;) {
    expanded += text.substr(0, dollar);
    text.remove_prefix(dollar + 1);
    const size_t braces = text.starts_with('{') ? 1 : 0;
    const std::string_view rest = text.substr(braces);
    const std::string_view name(rest.begin(), std::ranges::find_if_not(rest, [](unsigned char c) {
                                  return std::isalnum(c) != 0 || c == '_';
                                }));
    const auto found = values_.find(name);
    if (found != values_.end() && (braces == 0 || rest.substr(name.size()).starts_with('}'))) {
      expanded += found->second;
      text.remove_prefix(name.size() + 2 * braces);
    } else {
      expanded += '$';
    }
  }
  return expanded.append(text);
}

void Environment::Export() const {
  // What an earlier replication set, such as PGHOST, must not steer this one.
  const Environment present = OfProcess();
  for (const auto& [name, value] : present.values_) {
    if (!values_.contains(name)) unsetenv(name.c_str());
  }
  for (const auto& [name, value] : values_) {
    const char* current = std::getenv(name.c_str());
    if (!current || value != current) setenv(name.c_str(), value.c_str(), 1);
  }
}

}  // namespace bowshot::config
