#include "config/expand.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "config/replication.h"
#include "core/error.h"
#include "core/location.h"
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

// Names and objects are printed, stored and made into other names, so they can hold no secret.
arrow::Status RefuseSettings(const StreamSpec& spec, const std::string& place) {
  if (place.find("://") >= place.find_first_of(" \n") || place.starts_with("file://"))
    return arrow::Status::OK();
  const auto url = Location::Parse(place);
  if (!url.ok()) return spec.place.Problem(url.status().message());
  if (!url->password && url->parameters.empty()) return arrow::Status::OK();
  return spec.place.Problem(
      "the URL of a stream or an object cannot have a password or parameters. Give them to its "
      "connection");
}

// Refuses streams that are each meant to get an object of their own, and would get the same.
class Objects {
 public:
  explicit Objects(Variables shared) : variables_(std::move(shared)) {}

  arrow::Status Add(const Stream& stream, bool ignoring_case) {
    const StreamSpec& spec = *stream.spec;
    if (!NamesEachMatch(spec.object)) return arrow::Status::OK();
    variables_.Adopt(stream.variables, "stream.");
    const Claim claim{stream.name, variables_.FillPlainly(spec.object)};
    const std::string& into = stream.job.into;
    const auto [first, added] =
        claims_.emplace(stream.job.target + (ignoring_case ? Lower(into) : into), claim);
    const bool replaces =
        stream.job.mode == Mode::kFullRefresh || stream.job.mode == Mode::kTruncate;
    // Tables of one name in several schemas may well be meant to add up.
    const bool adds_up = !replaces && first->second.spelling == claim.spelling;
    if (added || adds_up || first->second.stream == stream.name) return arrow::Status::OK();
    return spec.place.Problem(first->second.stream + " and " + stream.name + " would both go to " +
                              stream.object + ". Give one of them an object of its own");
  }

 private:
  struct Claim {
    std::string stream;
    std::string spelling;  // Of the object, before odd characters are replaced.
  };

  Variables variables_;
  std::map<std::string, Claim> claims_;
};

class Expansion {
 public:
  Expansion(const Replication& replication, const SourceListing& source)
      : replication_(replication), source_(source) {}

  // Returns what the entry names, with any wildcard still in it.
  arrow::Result<Origin> Named(const StreamSpec& spec, const Variables& shared) {
    // The variables of a query are filled in later, as SQL.
    Origin origin{.name = IsQuery(spec.place.key) ? spec.place.key
                                                  : shared.FillPlainly(spec.place.key)};
    ARROW_RETURN_NOT_OK(RefuseSettings(spec, origin.name));
    ARROW_RETURN_NOT_OK(RefuseSettings(spec, shared.FillPlainly(spec.object)));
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
  Objects objects(shared);
  const bool embedded = replication.target.type == "sqlite" || replication.target.type == "duckdb";
  std::vector<Stream> streams;
  for (size_t i = 0; i < origins.size(); ++i) {
    const StreamSpec& spec = replication.streams[i];
    for (const Origin& origin : origins[i]) {
      if (!selection.Takes(spec, origin.name) || spec.disabled) continue;
      if (origin.matched && taken.contains(expansion.Identity(origin))) continue;
      ARROW_ASSIGN_OR_RAISE(Stream stream, Stream::Of(replication, spec, origin, shared));
      ARROW_RETURN_NOT_OK(objects.Add(stream, /*ignoring_case=*/embedded));
      streams.push_back(std::move(stream));
    }
  }
  ARROW_RETURN_NOT_OK(selection.CheckAllMatched());
  return streams;
}

}  // namespace bowshot::config
