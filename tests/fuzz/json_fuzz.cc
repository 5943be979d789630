// JSON keeps the promises of every text format, and our parser agrees with simdjson's.

#include <algorithm>
#include <string>
#include <string_view>

#include "core/text/text_buffer.h"
#include "core/text/validate.h"
#include "format/json/json.h"
#include "format/json/row_parser.h"
#include "text_format.h"

namespace bowshot {
namespace {

void RequireAccepted(std::string_view document) {
  Context context({.threads = 1, .options = {{"json-column", "row"}}});
  const arrow::Status status = ReadFile(JsonFormat(), document, {}, context).status();
  Require(status.ok() || status.message().find("deeper") != std::string::npos, status.message());
}

// Ours also takes NaN, Infinity, numbers beyond 64 bits or a double, and half a surrogate pair.
void RequireNoLaxer(std::string_view input) {
  if (input.empty() || json::IsSpace(input.front()) || json::IsSpace(input.back())) return;
  const std::string padded = std::string(input) + std::string(TextBuffer::kSlack, '\0');
  json::RowParser parser({.wrapper = "row"});
  parser.Reset(input.size());
  if (parser.Parse({padded.data(), input.size()})) return;
  const json::Token* const row = parser.tokens();
  const bool lenient = std::any_of(row, row->next(), [](const json::Token& token) {
    return token.kind == json::Token::kBrokenString ||
           (token.kind == json::Token::kNumber &&
            token.text().find_first_of("NI") != std::string::npos);
  });
  Require(lenient || text::IsValidJson(input), "what is not JSON is refused");
}

}  // namespace

void Fuzz(std::string_view input) {
  const uint8_t choice = TakeByte(input);
  Options::Values options;
  if ((choice & 1) != 0) options["flatten"] = "true";
  if ((choice & 2) != 0) options["json-rows"] = "a.b";
  if ((choice & 4) != 0) options["duplicate-keys"] = (choice & 8) != 0 ? "first" : "last";
  FuzzFormat((choice & 16) != 0 ? JsonFormat() : JsonLinesFormat(), input, std::move(options));
  if (text::IsValidJson(input)) RequireAccepted(input);
  RequireNoLaxer(input);
}

}  // namespace bowshot
