#include "engine/column_names.h"

#include <algorithm>
#include <optional>
#include <set>

#include <arrow/type.h>

#include "core/error.h"
#include "core/strings.h"
#include "core/types.h"
#include "core/wildcard.h"

namespace bowshot {
namespace {

struct Rename {
  std::string from;
  std::string to;
};

std::string Unquoted(std::string_view name) {
  const auto parts = SplitList(name, '\0');
  return parts.empty() ? "" : parts[0];
}

std::optional<Rename> AsRename(std::string_view entry) {
  bool quoted = false;
  for (size_t i = 0; i < entry.size(); ++i) {
    if (entry[i] == '"') quoted = !quoted;
    if (!quoted && EqualIgnoringCase(entry.substr(i, 4), " as ")) {
      return Rename{Unquoted(entry.substr(0, i)), Unquoted(entry.substr(i + 4))};
    }
  }
  return std::nullopt;
}

// The columns of a selection, as its entries are taken one by one.
class Selection {
 public:
  Selection(const arrow::FieldVector& fields, std::span<const std::string> entries)
      : fields_(fields) {
    for (const std::string& entry : entries) {
      if (const auto index = FindColumn(fields, entry)) placed_.insert(*index);
    }
  }

  arrow::Status Take(const std::string& entry) {
    if (const auto index = FindColumn(fields_, entry)) {
      columns_.push_back({*index, fields_[*index]->name()});
    } else if (entry.starts_with('-')) {
      ARROW_ASSIGN_OR_RAISE(const auto excluded, Matching(entry.substr(1)));
      excluded_.insert(excluded.begin(), excluded.end());
      return arrow::Status::OK();
    } else if (const auto rename = AsRename(entry)) {
      ARROW_ASSIGN_OR_RAISE(const int source, RequireColumn(fields_, rename->from, "--select"));
      // A column that a pattern has taken keeps its place.
      const auto taken = std::ranges::find(columns_, source, &SelectedColumn::source);
      const bool in_place = taken != columns_.end() && !placed_.contains(source);
      (in_place ? *taken : columns_.emplace_back()) = SelectedColumn{source, rename->to};
      placed_.insert(source);
    } else {
      ARROW_ASSIGN_OR_RAISE(const auto matching, Matching(entry));
      for (const int i : matching) {
        if (!placed_.contains(i) && std::ranges::count(columns_, i, &SelectedColumn::source) == 0) {
          columns_.push_back({i, fields_[i]->name()});
        }
      }
    }
    includes_ = true;
    return arrow::Status::OK();
  }

  std::vector<SelectedColumn> Finish() && {
    for (int i = 0; !includes_ && i < std::ssize(fields_); ++i)
      columns_.push_back({i, fields_[i]->name()});
    std::erase_if(columns_,
                  [&](const SelectedColumn& column) { return excluded_.contains(column.source); });
    return std::move(columns_);
  }

 private:
  // A misspelt exclusion is an error: it would let through what was meant to stay behind.
  arrow::Result<std::vector<int>> Matching(const std::string& pattern) const {
    if (!HasWildcard(pattern) || FindColumn(fields_, pattern)) {
      ARROW_ASSIGN_OR_RAISE(const int index, RequireColumn(fields_, Unquoted(pattern), "--select"));
      return std::vector{index};
    }
    std::vector<int> matching;
    for (int i = 0; i < std::ssize(fields_); ++i) {
      if (MatchesWildcard(pattern, fields_[i]->name())) matching.push_back(i);
    }
    return matching;
  }

  const arrow::FieldVector& fields_;
  std::set<int> placed_;  // Named by an entry of their own.
  std::set<int> excluded_;
  std::vector<SelectedColumn> columns_;
  bool includes_ = false;
};

bool IsUpper(char c) { return c >= 'A' && c <= 'Z'; }
bool IsLower(char c) { return c >= 'a' && c <= 'z'; }
bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsPlain(char c) { return IsUpper(c) || IsLower(c) || IsDigit(c) || c == '_'; }

std::string Snake(std::string_view name) {
  std::string snake;
  for (size_t i = 0; i < name.size(); ++i) {
    if (i > 0 && IsUpper(name[i]) && (IsLower(name[i - 1]) || IsDigit(name[i - 1]))) snake += '_';
    snake += name[i];
  }
  return Lower(snake);
}

std::string Camel(std::string_view name) {
  const std::string snake = Snake(name);
  std::string camel;
  for (size_t i = 0; i < snake.size(); ++i) {
    const bool joins = snake[i] == '_' && i > 0 && i + 1 < snake.size() && IsLower(snake[i + 1]);
    camel += joins ? Upper({snake[++i]}) : std::string{snake[i]};
  }
  return camel;
}

std::string TargetName(const Job& job, const std::string& name) {
  const std::string source = SourceName(job, name);
  for (const std::string& entry : job.select) {
    const auto rename = AsRename(entry);
    if (rename && EqualIgnoringCase(rename->from, source))
      return Cased(rename->to, job.column_casing);
  }
  return Cased(name, job.column_casing);
}

}  // namespace

std::string SelectedColumn::Entry(const arrow::FieldVector& fields) const {
  return Quote(fields[source]->name()) + " as " + Quote(name);
}

bool IsPlainSelection(std::span<const std::string> select) {
  return std::ranges::none_of(select, [](const std::string& entry) {
    return entry.starts_with('-') || HasWildcard(entry) || AsRename(entry);
  });
}

arrow::Result<std::vector<SelectedColumn>> Select(const arrow::FieldVector& fields,
                                                  std::span<const std::string> select) {
  Selection selection(fields, select);
  for (const std::string& entry : select) ARROW_RETURN_NOT_OK(selection.Take(entry));
  std::vector<SelectedColumn> columns = std::move(selection).Finish();
  if (columns.empty() && !select.empty()) return UsageError("--select leaves no column");
  return columns;
}

std::string SourceName(const Job& job, const std::string& name) {
  for (const std::string& entry : job.select) {
    const auto rename = AsRename(entry);
    if (rename && EqualIgnoringCase(rename->to, name)) return rename->from;
  }
  return name;
}

Job WithTargetKeys(Job job) {
  for (std::string& key : job.primary_key) key = TargetName(job, key);
  job.update_key = TargetName(job, job.update_key);
  return job;
}

std::string Cleaned(std::string_view name) {
  name = Trim(name);
  std::string clean = !name.empty() && IsDigit(name[0]) ? "_" : "";
  for (size_t i = 0; i < name.size(); ++i) {
    if (IsPlain(name[i])) {
      clean += name[i];
    } else if (i == 0 || IsPlain(name[i - 1])) {
      clean += '_';
    }
  }
  return clean;
}

std::string Upper(std::string name) {
  for (char& c : name) c = IsLower(c) ? static_cast<char>(c - 'a' + 'A') : c;
  return name;
}

std::string Cased(std::string_view name, Casing casing) {
  switch (casing) {
    case Casing::kSource:
      break;
    case Casing::kNormalize:
      if (std::ranges::all_of(name, IsPlain) && std::ranges::none_of(name, IsLower))
        return Lower(name);
      break;
    case Casing::kTarget:
    case Casing::kLower:
      return Lower(Cleaned(name));
    case Casing::kUpper:
      return Upper(Cleaned(name));
    case Casing::kSnake:
      return Snake(Cleaned(name));
    case Casing::kCamel:
      return Camel(Cleaned(name));
  }
  return std::string(name);
}

}  // namespace bowshot
