#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/strings.h"

// Small JSON documents, such as reports, built from the inside out.
namespace bowshot::json_text {

// Keys, with values that are JSON already.
using Members = std::vector<std::pair<std::string, std::string>>;

std::string String(std::string_view text);
std::string StringOrNull(std::string_view text);  // null for an empty text.
std::string Boolean(bool value);
std::string Object(const Members& members);

template <typename Items, typename ToJson>
std::string Array(const Items& items, ToJson to_json) {
  std::vector<std::string> parts;
  parts.reserve(items.size());
  for (const auto& item : items) parts.push_back(to_json(item));
  return "[" + Join(parts, ",") + "]";
}

}  // namespace bowshot::json_text
