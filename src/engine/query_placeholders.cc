#include "engine/query_placeholders.h"

#include <algorithm>

#include <arrow/scalar.h>

#include "core/catalog.h"
#include "core/context.h"
#include "core/strings.h"
#include "engine/column_names.h"
#include "engine/connectors.h"
#include "engine/key_bounds.h"

namespace bowshot {
namespace {

constexpr std::string_view kCondition = "{incremental_where_cond}";
constexpr std::string_view kValue = "{incremental_value}";

struct Filling {
  std::string condition = "1=1";
  std::string value = "null";
};

bool Has(std::string_view query, std::string_view placeholder) {
  return query.find(placeholder) != std::string_view::npos;
}

// Returns where the comment, quoted text or single character at `at` ends. Returns npos where
// dialects disagree on that, as they do about a backslash before a quote.
size_t EndOfToken(std::string_view sql, size_t at) {
  constexpr size_t kUnclear = std::string_view::npos;
  const std::string_view rest = sql.substr(at);
  if (rest.starts_with("--")) return std::min(sql.find('\n', at), sql.size());
  std::string_view closing;
  if (rest.starts_with("/*")) {
    closing = "*/";
  } else if (rest[0] == '\'' || rest[0] == '"' || rest[0] == '`') {
    closing = rest.substr(0, 1);
  } else if (const size_t tag = rest.find_first_of("$ \t\r\n'\"(),;", 1);
             rest[0] == '$' && tag != kUnclear && rest[tag] == '$') {
    closing = rest.substr(0, tag + 1);
  } else {
    return at + 1;
  }
  const size_t end = sql.find(closing, at + closing.size());
  return end == kUnclear || sql[end - 1] == '\\' ? kUnclear : end + closing.size();
}

// A source puts the query in parentheses, where neither a last ";" nor what follows it can go.
std::string_view WithoutEnding(std::string_view query) {
  size_t ending = query.size();
  for (size_t at = 0; at < query.size();) {
    const size_t end = EndOfToken(query, at);
    if (end == std::string_view::npos) return query;
    const std::string_view token = Trim(query.substr(at, end - at));
    if (token == ";") {
      ending = std::min(ending, at);
    } else if (!token.empty() && !token.starts_with("--") && !token.starts_with("/*")) {
      ending = query.size();
    }
    at = end;
  }
  return ending > 0 ? query.substr(0, ending) : query;
}

// The column's type is not known yet, so the database reads the bounds as the user wrote them.
arrow::Result<Filling> AsTyped(const SqlCatalog& sql, const std::string& key,
                               std::vector<std::string> bounds) {
  for (std::string& bound : bounds) {
    if (ParseInteger(bound)) continue;
    ARROW_ASSIGN_OR_RAISE(bound, sql.Literal(arrow::StringScalar(bound)));
  }
  const std::string test = bounds.size() == 1 ? " >= " : " BETWEEN ";
  return Filling{"(" + sql.Identifier(key) + test + Join(bounds, " AND ") + ")", bounds[0]};
}

arrow::Result<Filling> FillingFor(const Endpoint& source,
                                  const std::shared_ptr<arrow::Scalar>& watermark,
                                  Context& context) {
  const Job& job = context.job();
  const bool has_watermark = watermark && watermark->is_valid;
  if (job.mode != Mode::kBackfill && !has_watermark && job.watermark.empty()) return Filling{};
  ARROW_ASSIGN_OR_RAISE(const auto catalog,
                        source.connector->open_catalog(source.location, context));
  const SqlCatalog& sql = *catalog->sql();
  const std::string key = SourceName(job, job.update_key);
  if (!has_watermark)
    return AsTyped(sql, key, job.range.empty() ? std::vector{job.watermark} : job.range);
  ARROW_ASSIGN_OR_RAISE(const auto range,
                        RangeToRead(job, arrow::Field(key, watermark->type), watermark));
  Filling filling;
  ARROW_ASSIGN_OR_RAISE(filling.condition, sql.Condition(*range));
  filling.condition = "(" + filling.condition + ")";
  ARROW_ASSIGN_OR_RAISE(filling.value, sql.Literal(*range->lower));
  return filling;
}

}  // namespace

bool PicksItsOwnRows(const std::string& query) {
  return Has(query, kValue) && !Has(query, kCondition);
}

arrow::Result<std::string> FillQuery(const Endpoint& source,
                                     const std::shared_ptr<arrow::Scalar>& watermark,
                                     Context& context) {
  std::string_view query = WithoutEnding(context.job().query);
  if (!Has(query, kCondition) && !Has(query, kValue)) return std::string(query);
  ARROW_ASSIGN_OR_RAISE(const Filling filling, FillingFor(source, watermark, context));
  std::string filled;
  while (!query.empty()) {
    if (query.starts_with(kCondition)) {
      filled += filling.condition;
      query.remove_prefix(kCondition.size());
    } else if (query.starts_with(kValue)) {
      // After a minus sign, a negative value would begin a comment.
      filled.append(filled.ends_with('-') ? " " : "") += filling.value;
      query.remove_prefix(kValue.size());
    } else {
      filled += query.front();
      query.remove_prefix(1);
    }
  }
  return filled;
}

}  // namespace bowshot
