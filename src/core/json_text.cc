#include "core/json_text.h"

#include "core/text/column_printer.h"

namespace bowshot::json_text {

std::string String(std::string_view text) {
  TextBuffer json;
  PrintJsonString(text, json);
  return std::string(json.view());
}

std::string StringOrNull(std::string_view text) { return text.empty() ? "null" : String(text); }

std::string Boolean(bool value) { return value ? "true" : "false"; }

std::string Object(const Members& members) {
  std::vector<std::string> parts;
  for (const auto& [key, value] : members) parts.push_back(String(key) + ":" + value);
  return "{" + Join(parts, ",") + "}";
}

}  // namespace bowshot::json_text
