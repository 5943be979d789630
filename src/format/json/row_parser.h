#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "format/json/token.h"

namespace bowshot::json {

struct ParserOptions {
  // Which value of a repeated key stays in the tokens.
  enum class Keep { kAll, kFirst, kLast };

  Keep duplicates = Keep::kAll;
  // Parses each row as the value of this key in an object. Without one, it has to be an object.
  std::optional<std::string> wrapper;
};

// Why a text is not a row.
struct Fault {
  std::string reason;
  const char* at = nullptr;
  // The text is not JSON, so its brackets and quotes may not say where it was meant to end.
  bool malformed = true;
};

// Checks rows and turns them into tokens. Not thread-safe.
class RowParser {
 public:
  explicit RowParser(ParserOptions options);
  ~RowParser();

  // Forgets all tokens, and makes room for rows of `text_bytes` in all.
  void Reset(size_t text_bytes);

  // Appends the tokens of one object, or else nothing. The row is not empty and has no space
  // around it; it outlives its tokens; and it lies in a TextReader's view, whose slack ends a
  // number.
  std::optional<Fault> Parse(std::string_view row);

  // The first row since Reset(), whose next() is the second. Valid until the next call.
  const Token* tokens() const;

 private:
  class Walker;

  std::unique_ptr<Walker> walker_;
};

}  // namespace bowshot::json
