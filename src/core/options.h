#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

namespace bowshot {

// One key of Job::options, declared beside the code that reads it. Front ends make their flags
// and help from these.
struct Option {
  enum class Kind {
    kFlag,     // "true" or "false".
    kText,     //
    kInteger,  // Not negative.
    kBytes,    // "64MB", "1GiB" or a number of bytes.
    kList,     // Separated by commas.
    kChoice,   // One of `choices`.
  };

  std::string_view name;
  Kind kind;
  std::string_view help;
  std::string_view choices = {};  // "snappy|zstd|none"
};

// The options under one heading of `--help`.
struct OptionGroup {
  std::string_view title;
  std::span<const Option> options;
};

// A job's options. Remembers which were read: one that nothing has read by the time
// Source::Plan() and Target::Accept() have returned is reported as not applying. Thread-safe.
class Options {
 public:
  using Values = std::map<std::string, std::string, std::less<>>;

  explicit Options(Values values) : values_(std::move(values)) {}

  // Checks every name and value. The getters rely on it.
  arrow::Status Validate(std::span<const OptionGroup> known) const;

  // Each returns nothing, false or an empty list for an option that was not given.
  bool Flag(const Option& option) const;
  std::optional<std::string> Text(const Option& option) const;  // kText and kChoice.
  std::optional<int64_t> Number(const Option& option) const;    // kInteger and kBytes.
  std::vector<std::string> List(const Option& option) const;

  arrow::Status CheckAllRead() const;

 private:
  Values values_;
  mutable std::mutex mutex_;
  mutable std::set<std::string, std::less<>> read_;
};

}  // namespace bowshot
