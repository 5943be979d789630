#include "core/options.h"

#include <algorithm>

#include "core/error.h"
#include "core/strings.h"

namespace bowshot {
namespace {

// Returns what the option takes if `value` is not that, and else nothing.
std::optional<std::string> Expectation(const Option& option, const std::string& value) {
  switch (option.kind) {
    case Option::Kind::kFlag:
      if (value != "true" && value != "false") return "true or false";
      break;
    case Option::Kind::kInteger:
      if (ParseInteger(value).value_or(-1) < 0) return "a whole number";
      break;
    case Option::Kind::kBytes:
      if (!ParseBytes(value)) return "a size such as 64MB";
      break;
    case Option::Kind::kChoice: {
      const auto choices = SplitList(option.choices, '|');
      if (std::ranges::count(choices, Lower(value)) == 0) return "one of " + Join(choices, ", ");
      break;
    }
    case Option::Kind::kText:
    case Option::Kind::kList:
      break;
  }
  return std::nullopt;
}

arrow::Status ValidateOne(const std::string& name, const std::string& value,
                          std::span<const OptionGroup> known) {
  std::vector<std::string> names;
  for (const OptionGroup& group : known) {
    for (const Option& option : group.options) {
      names.emplace_back(option.name);
      if (option.name != name) continue;
      const auto expected = Expectation(option, value);
      if (!expected) return arrow::Status::OK();
      return UsageError("--" + name + " takes " + *expected + ", not " + Quote(value));
    }
  }
  const auto nearest = Nearest(name, names);
  return UsageError("there is no option --" + name +
                    (nearest ? ". Did you mean --" + *nearest + "?" : ""));
}

}  // namespace

arrow::Status Options::Validate(std::span<const OptionGroup> known) const {
  for (const auto& [name, value] : values_) ARROW_RETURN_NOT_OK(ValidateOne(name, value, known));
  return arrow::Status::OK();
}

std::optional<std::string> Options::Text(const Option& option) const {
  const auto found = values_.find(option.name);
  if (found == values_.end()) return std::nullopt;
  const std::lock_guard lock(mutex_);
  read_.insert(found->first);
  return option.kind == Option::Kind::kChoice ? Lower(found->second) : found->second;
}

bool Options::Flag(const Option& option) const { return Text(option) == "true"; }

std::optional<int64_t> Options::Number(const Option& option) const {
  const auto text = Text(option);
  if (!text) return std::nullopt;
  return option.kind == Option::Kind::kBytes ? ParseBytes(*text) : ParseInteger(*text);
}

std::vector<std::string> Options::List(const Option& option) const {
  return SplitList(Text(option).value_or(""));
}

arrow::Status Options::CheckAllRead() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> unread;
  for (const auto& [name, value] : values_) {
    if (!read_.contains(name)) unread.push_back("--" + name);
  }
  if (unread.empty()) return arrow::Status::OK();
  return UsageError(Join(unread, ", ") + (unread.size() == 1 ? " does" : " do") +
                    " not apply to this source, target and mode");
}

}  // namespace bowshot
