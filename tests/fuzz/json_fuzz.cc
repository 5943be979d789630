// JSON keeps the promises of every text format, and takes what simdjson's own parser takes.

#include "format/json/json.h"

#include <string_view>

#include "core/text/validate.h"
#include "text_format.h"

namespace bowshot {
namespace {

void RequireAccepted(std::string_view document) {
  Context context({.threads = 1, .options = {{"json-column", "row"}}});
  const arrow::Status status = ReadFile(JsonFormat(), document, {}, context).status();
  Require(status.ok() || status.message().find("deeper") != std::string::npos, status.message());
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
}

}  // namespace bowshot
