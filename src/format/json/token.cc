#include "format/json/token.h"

#include "core/text/column_printer.h"
#include "core/text/text_buffer.h"

namespace bowshot::json {
namespace {

void PrintNested(const Token& value, TextBuffer& out) {
  const bool is_object = value.kind == Token::kObject;
  out.Append(is_object ? '{' : '[');
  int64_t count = 0;
  for (const Token* inner = value.first(); inner != value.next(); inner = inner->next(), ++count) {
    if (count > 0) out.Append(is_object && count % 2 == 1 ? ':' : ',');
    Print(*inner, out);
  }
  out.Append(is_object ? '}' : ']');
}

}  // namespace

void Print(const Token& value, TextBuffer& out) {
  if (value.kind == Token::kNull) return out.Append("null");
  if ((value.kind & Token::kNested) != 0) return PrintNested(value, out);
  if (value.kind == Token::kString) return PrintJsonString(value.text(), out);
  const bool quoted = value.kind == Token::kBrokenString || IsNotFinite(value.text());
  if (quoted) out.Append('"');
  out.Append(value.text());
  if (quoted) out.Append('"');
}

}  // namespace bowshot::json
