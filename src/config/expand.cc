#include "config/expand.h"

#include <algorithm>
#include <set>
#include <utility>

#include "config/replication.h"
#include "core/error.h"
#include "core/strings.h"
#include "core/wildcard.h"
#include "sql/table.h"

namespace bowshot::config {
namespace {

bool IsQuery(const std::string& name) {
  const std::string lower = Lower(Trim(name));
  const std::string word = lower.substr(0, lower.find_first_of(" \t\r\n"));
  return lower.ends_with(".sql") ||
         (word != lower &&
          (word == "select" || word == "with" || word.starts_with("--") || word.starts_with("(")));
}

// Whether each match of a wildcard gets an object of its own.
bool NamesEachMatch(std::string object) {
  std::ranges::replace(object, '.', '_');
  return std::ranges::any_of(SplitList("name,full_name,table,file_name,file_path"),
                             [&](const std::string& variable) {
                               return object.find("{stream_" + variable) != std::string::npos;
                             });
}

class Expansion {
 public:
  Expansion(const Replication& replication, const SourceListing& source)
      : replication_(replication), source_(source) {}

  // Returns what the entry names, with any wildcard still in it.
  arrow::Result<Origin> Named(const StreamSpec& spec, const Variables& shared) {
    // The variables of a query are filled in later, as SQL.
    Origin origin{.name = IsQuery(spec.place.key) ? spec.place.key
                                                  : shared.FillPlainly(spec.place.key)};
    if (!replication_.source.is_database) {
      origin.path = origin.name;
    } else if (const auto name = sql::TableName::Parse(origin.name);
               !IsQuery(origin.name) && name.ok()) {
      origin.table = name->name;
      origin.schema = name->schema.empty() ? replication_.source.schema : name->schema;
      if (origin.schema.empty() && spec.job.query.empty()) {
        ARROW_ASSIGN_OR_RAISE(origin.schema, source_.default_schema());
      }
    } else if (!IsQuery(origin.name) && spec.job.query.empty()) {
      return spec.place.Problem(name.status().message());
    }
    return origin;
  }

  bool IsPattern(const StreamSpec& spec, const Origin& origin) const {
    if (replication_.source.is_database) return HasWildcard(origin.schema + origin.table);
    return HasWildcard(origin.path) && !spec.single &&
           (spec.disabled || NamesEachMatch(spec.object));
  }

  arrow::Result<std::vector<Origin>> Matches(const Origin& pattern) const {
    ARROW_ASSIGN_OR_RAISE(const auto entries,
                          source_.list(replication_.source.Locate(pattern.path)));
    std::vector<Origin> origins;
    for (const CatalogEntry& entry : entries) {
      if (!replication_.source.is_database) {
        origins.push_back({.name = entry.name, .path = entry.name, .matched = true});
      } else if ((pattern.schema.empty() || MatchesWildcard(pattern.schema, entry.schema)) &&
                 MatchesWildcard(pattern.table, entry.name)) {
        origins.push_back({entry.schema + "." + entry.name, entry.schema, entry.name, "", true});
      }
    }
    return origins;
  }

  std::string Identity(const Origin& origin) const {
    return origin.path.empty() ? Lower(origin.schema + "\n" + origin.table)
                               : FileKey(replication_.source.Locate(origin.path));
  }

 private:
  const Replication& replication_;
  const SourceListing& source_;
};

// Applies `--streams`, and remembers which of its items have matched.
class Selection {
 public:
  explicit Selection(const std::vector<std::string>& items) : items_(items) {}

  bool Takes(const StreamSpec& spec, const std::string& name) {
    bool included = std::ranges::all_of(
        items_, [](const std::string& item) { return item.starts_with("-tag:"); });
    bool excluded = false;
    for (const std::string& item : items_) {
      const bool by_tag = item.starts_with("tag:") || item.starts_with("-tag:");
      const bool matches =
          by_tag ? std::ranges::count(spec.tags, item.substr(item.find(':') + 1)) > 0
                 : item == spec.id || item == spec.place.key || MatchesWildcard(item, name);
      if (!matches) continue;
      matched_.insert(item);
      (item.starts_with("-tag:") ? excluded : included) = true;
    }
    return included && !excluded;
  }

  arrow::Status CheckAllMatched() const {
    for (const std::string& item : items_) {
      if (!matched_.contains(item))
        return UsageError("--streams: no stream matches " + Quote(item));
    }
    return arrow::Status::OK();
  }

 private:
  const std::vector<std::string>& items_;
  std::set<std::string> matched_;
};

}  // namespace

arrow::Result<std::vector<Stream>> ExpandStreams(const Replication& replication,
                                                 const Variables& shared,
                                                 const SourceListing& source,
                                                 std::vector<std::string>& notices) {
  Expansion expansion(replication, source);
  std::vector<std::vector<Origin>> origins;
  std::set<std::string> taken;  // An entry of its own, or a disabled one, beats a wildcard.
  for (const StreamSpec& spec : replication.streams) {
    ARROW_ASSIGN_OR_RAISE(const Origin named, expansion.Named(spec, shared));
    const bool pattern = expansion.IsPattern(spec, named);
    ARROW_ASSIGN_OR_RAISE(origins.emplace_back(),
                          pattern ? expansion.Matches(named) : std::vector{named});
    if (origins.back().empty())
      notices.push_back(spec.place.Problem(Quote(named.name) + " matches nothing").message());
    if (origins.back().size() > 1 && !spec.disabled && !NamesEachMatch(spec.object)) {
      return spec.place.Problem("several tables match, so the object needs {stream_table}");
    }
    if (pattern && !spec.disabled) continue;
    for (const Origin& origin : origins.back()) taken.insert(expansion.Identity(origin));
  }

  Selection selection(replication.selection);
  std::vector<Stream> streams;
  for (size_t i = 0; i < origins.size(); ++i) {
    const StreamSpec& spec = replication.streams[i];
    std::set<std::string> objects;
    for (const Origin& origin : origins[i]) {
      if (!selection.Takes(spec, origin.name) || spec.disabled) continue;
      if (origin.matched && taken.contains(expansion.Identity(origin))) continue;
      ARROW_ASSIGN_OR_RAISE(Stream stream, Stream::Of(replication, spec, origin, shared));
      const bool replaces =
          stream.job.mode == Mode::kFullRefresh || stream.job.mode == Mode::kTruncate;
      if (replaces && !objects.insert(stream.job.target + stream.job.into).second) {
        return spec.place.Problem(origin.name + " would replace another match in " + stream.object +
                                  ". Give it an entry of its own");
      }
      streams.push_back(std::move(stream));
    }
  }
  ARROW_RETURN_NOT_OK(selection.CheckAllMatched());
  return streams;
}

}  // namespace bowshot::config
