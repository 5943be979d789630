#include "config/variables.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "core/strings.h"

namespace bowshot::config {
namespace {

std::string Key(std::string_view name) {
  std::string key(name);
  std::ranges::replace(key, '.', '_');
  return key;
}

bool IsMySql(std::string_view type) { return type == "mysql" || type == "mariadb"; }

bool Only(std::string_view text, std::string_view others) {
  return !text.empty() && std::ranges::all_of(text, [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           others.find(c) != std::string_view::npos;
  });
}

// Where in a statement its text so far has ended.
struct SqlPlace {
  char quote = 0;            // That is open.
  bool backslashes = false;  // They escape inside that quote.
  bool unclear = false;      // In a comment, or perhaps between dollar quotes.
};

SqlPlace PlaceAfter(std::string_view sql, bool mysql) {
  SqlPlace place;
  for (size_t i = 0; i < sql.size(); ++i) {
    const std::string_view rest = sql.substr(i);
    if (place.quote != 0) {
      if (place.backslashes && sql[i] == '\\') {
        ++i;
      } else if (sql[i] == place.quote) {
        // A doubled quote goes on as the same kind of string.
        if (rest.size() > 1 && rest[1] == place.quote)
          ++i;
        else
          place.quote = 0;
      }
    } else if (sql[i] == '\'' || sql[i] == '"' || sql[i] == '`') {
      place.quote = sql[i];
      place.backslashes = mysql ? sql[i] != '`'
                                : sql[i] == '\'' && i > 0 && Lower(sql.substr(i - 1, 1)) == "e" &&
                                      (i == 1 || !Only(sql.substr(i - 2, 1), "_"));
    } else if (rest.starts_with("--") || rest.starts_with("/*") || (mysql && sql[i] == '#')) {
      const size_t end = rest.find(rest[0] == '/' ? "*/" : "\n");
      if (end == std::string_view::npos) return {.unclear = true};
      i += end;
    } else if (sql[i] == '$') {
      return {.unclear = true};
    }
  }
  return place;
}

std::string Escaped(std::string_view text, const SqlPlace& place) {
  std::string escaped;
  for (const char c : text)
    escaped.append(c == place.quote || (c == '\\' && place.backslashes) ? 2 : 1, c);
  return escaped;
}

// Whether braces around `name` cannot be meant as anything else, such as an array or JSON.
bool LooksLikeVariable(std::string_view name) {
  const size_t dot = name.find('.');
  const auto scopes =
      SplitList("env,state,store,run,execution,stream,object,source,target,timestamp");
  return dot != std::string_view::npos && Only(name, "_.[]") &&
         std::ranges::count(scopes, name.substr(0, dot)) > 0;
}

// These hold a table's name in a database's quotes already.
bool IsFullName(std::string_view key) {
  return key.ends_with("_full_name") || key == "object_name";
}

bool IsQuotedName(std::string_view text, char quote) {
  bool inside = false;
  for (const char c : text) {
    if (c == quote) inside = !inside;
    if (!inside && c != quote && c != '.') return false;
  }
  return !text.empty() && !inside;
}

arrow::Result<std::string> Filled(const Variables& variables, std::string_view text,
                                  const Variables::Writer& write, bool strict) {
  std::string filled;
  for (size_t open = 0; (open = text.find('{')) != std::string_view::npos;) {
    filled += text.substr(0, open);
    text.remove_prefix(open + 1);
    const size_t close = text.find_first_of("{}");
    const bool closed = close != std::string_view::npos && text[close] == '}';
    const std::string_view name = closed ? Trim(text.substr(0, close)) : "";
    const Variables::Value* value = closed ? variables.Find(name) : nullptr;
    if (!value) {
      // Left in a condition, it would match no row, and a refresh would empty its target.
      if (strict && LooksLikeVariable(name))
        return arrow::Status::Invalid("there is no variable {", name, "}");
      filled += '{';
      continue;
    }
    ARROW_ASSIGN_OR_RAISE(const std::string written, write(Key(name), *value, filled));
    filled += written;
    text.remove_prefix(close + 1);
  }
  return filled.append(text);
}

}  // namespace

void Variables::Set(std::string_view name, std::optional<std::string> text, Trust trust) {
  values_[Key(name)] = {std::move(text), trust};
}

const Variables::Value* Variables::Find(std::string_view name) const {
  const auto found = values_.find(Key(name));
  return found == values_.end() ? nullptr : &found->second;
}

void Variables::Adopt(const Variables& other, std::string_view prefix) {
  const std::string start = Key(prefix);
  std::erase_if(values_, [&](const auto& entry) { return entry.first.starts_with(start); });
  for (auto it = other.values_.lower_bound(start);
       it != other.values_.end() && it->first.starts_with(start); ++it) {
    values_.insert(*it);
  }
}

arrow::Result<std::string> Variables::Fill(std::string_view text, const Writer& write) const {
  return Filled(*this, text, write, /*strict=*/true);
}

std::string Variables::FillPlainly(std::string_view text) const {
  const auto as_it_is = [](std::string_view, const Value& value, std::string_view) {
    return value.text.value_or("");
  };
  return *Filled(*this, text, as_it_is, /*strict=*/false);
}

arrow::Result<std::string> Variables::FillSql(std::string_view sql,
                                              std::string_view connection_type) const {
  const bool mysql = IsMySql(connection_type);
  return Fill(sql,
              [&](std::string_view name, const Value& value,
                  std::string_view before) -> arrow::Result<std::string> {
                std::string text = value.text.value_or("");
                if (value.trust == Trust::kAuthored || Only(text, "_.")) return text;
                const bool quoted = value.trust == Trust::kName && IsFullName(name) &&
                                    IsQuotedName(text, mysql ? '`' : '"');
                if (quoted && Only(text, "_.\"`")) return text;
                const SqlPlace place = PlaceAfter(before, mysql);
                if (place.unclear) {
                  return arrow::Status::Invalid("{", name,
                                                "} stands in a comment or after a \"$\", where its "
                                                "value cannot be kept from becoming SQL");
                }
                if (place.quote != 0) return Escaped(text, place);
                if (!value.text) return "NULL";
                if (quoted) return text;
                if (value.trust == Trust::kName) return QuoteName(text, connection_type);
                if (text.starts_with('-') && Only(text.substr(1), ".")) return " " + text;
                return " '" + Escaped(text, {'\'', mysql}) + "'";
              });
}

std::string QuoteName(std::string_view name, std::string_view connection_type) {
  return Quote(name, IsMySql(connection_type) ? '`' : '"');
}

}  // namespace bowshot::config
