// HashJson() of value_hash.h.

#include <map>
#include <string>

#include <simdjson.h>

#include "core/strings.h"
#include "engine/value_hash.h"

namespace bowshot {
namespace {

namespace json = simdjson::ondemand;

constexpr int kMaxDepth = 1000;

// 1500, 1.5e3 and 1500.00 all hash as 15 times ten to the 2nd.
uint64_t HashNumber(std::string_view token) {
  const size_t e = token.find_first_of("eE");
  std::string_view power = e == std::string_view::npos ? "0" : token.substr(e + 1);
  if (power.starts_with('+')) power.remove_prefix(1);
  const auto written = ParseInteger(power);
  if (!written) return HashBytes(token);
  auto exponent = static_cast<uint64_t>(*written);
  std::string digits;
  bool in_fraction = false;
  for (const char c : token.substr(0, e)) {
    if (c == '.') {
      in_fraction = true;
    } else if (c != '-') {
      if (c != '0' || !digits.empty()) digits += c;
      if (in_fraction) --exponent;
    }
  }
  if (digits.empty()) return HashBytes("0");
  for (; digits.back() == '0'; digits.pop_back()) ++exponent;
  return Fold(Fold(HashBytes(digits), exponent), token.starts_with('-') ? 1 : 0);
}

// Throws simdjson_error.
uint64_t HashValue(json::value value, int depth) {
  if (depth > kMaxDepth) throw simdjson::simdjson_error(simdjson::DEPTH_ERROR);
  const json::json_type type = value.type();
  auto hash = static_cast<uint64_t>(type);
  switch (type) {
    case json::json_type::array:
      for (json::value item : value.get_array()) hash = Fold(hash, HashValue(item, depth + 1));
      return hash;
    case json::json_type::object: {
      std::map<uint64_t, uint64_t> members;  // Of repeated keys, the last counts.
      for (json::field member : value.get_object()) {
        const uint64_t key = HashBytes(member.unescaped_key());
        members[key] = HashValue(member.value(), depth + 1);
      }
      for (const auto& [key, item] : members) hash = Fold(Fold(hash, key), item);
      return hash;
    }
    case json::json_type::string:
      return Fold(hash, HashBytes(value.get_string()));
    case json::json_type::number:
      return Fold(hash, HashNumber(Trim(value.raw_json_token())));
    default:
      return Fold(hash, HashBytes(Trim(value.raw_json_token())));
  }
}

}  // namespace

uint64_t HashJson(std::string_view text) {
  thread_local json::parser parser;
  thread_local std::string padded;
  // In brackets, a lone scalar is a value like any other.
  padded.assign("[").append(text).append("]").append(simdjson::SIMDJSON_PADDING, ' ');
  try {
    json::document document = parser.iterate(padded.data(), text.size() + 2, padded.size());
    const uint64_t hash = HashValue(document.get_value(), 0);
    return document.at_end() ? hash : HashBytes(text);
  } catch (const simdjson::simdjson_error&) {
    return HashBytes(text);
  }
}

}  // namespace bowshot
