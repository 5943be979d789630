#pragma once

#include <map>
#include <string>
#include <string_view>

namespace bowshot::config {

// Environment variables: the process's, and those that files add.
class Environment {
 public:
  using Values = std::map<std::string, std::string, std::less<>>;

  // The process's variables, then those of .env.sling in the working folder.
  static Environment OfProcess();

  const Values& values() const { return values_; }
  std::string Get(std::string_view name) const;  // Empty if it is not set.

  void Set(const std::string& name, std::string value) { values_[name] = std::move(value); }
  void SetUnlessSet(const std::string& name, std::string value) {
    values_.emplace(name, std::move(value));
  }

  // Replaces ${NAME} and $NAME where that variable is set. A password may hold any other "$".
  std::string Expand(std::string_view text) const;

  // Gives the variables to this process, for client libraries and hooks. Call before any job runs.
  void Export() const;

 private:
  Values values_;
};

}  // namespace bowshot::config
