#include "run/statements.h"

#include <algorithm>
#include <cctype>
#include <vector>

#include "core/strings.h"
#include "engine/inspect.h"

namespace bowshot::run {
namespace {

// Returns the bare words in lower case, and ";" between statements.
std::vector<std::string> Words(std::string_view sql) {
  std::vector<std::string> words;
  while (!sql.empty()) {
    const auto is_letter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    const size_t length = std::ranges::find_if_not(sql, is_letter) - sql.begin();
    if (length > 0 || sql[0] == ';')
      words.push_back(Lower(sql.substr(0, std::max<size_t>(length, 1))));
    size_t last = std::max<size_t>(length, 1) - 1;
    if (sql[0] == '\'' || sql[0] == '"' || sql[0] == '`') last = sql.find(sql[0], 1);
    if (sql.starts_with("--")) last = sql.find('\n');
    if (sql.starts_with("/*")) last = sql.find("*/");
    sql.remove_prefix(std::min(last, sql.size() - 1) + 1);
  }
  while (!words.empty() && words.back() == ";") words.pop_back();
  return words;
}

}  // namespace

bool IsQuery(std::string_view sql) {
  const auto words = Words(sql);
  const auto changes = SplitList(";,insert,update,delete,merge,into");
  return !words.empty() &&
         std::ranges::count(SplitList("select,with,values,table,from"), words[0]) > 0 &&
         std::ranges::find_first_of(words, changes) == words.end();
}

arrow::Result<int64_t> Execute(const std::string& location, const std::string& sql,
                               const Monitor& monitor) {
  // On a connection of its own: what the statements set must not reach a later stream.
  ARROW_ASSIGN_OR_RAISE(const auto catalog, OpenCatalog::Of(location, monitor));
  int64_t rows = 0;
  ARROW_RETURN_NOT_OK(
      catalog->UseSql([&](SqlCatalog& database) { return database.Execute(sql).Value(&rows); }));
  return rows;
}

}  // namespace bowshot::run
