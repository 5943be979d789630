#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <arrow/result.h>

namespace bowshot::config {

// The runtime variables of a replication, written {name} in its texts. In a name, "." and "_"
// are the same.
class Variables {
 public:
  enum class Trust {
    kAuthored,  // Written by the user or made by us, and so free to be code.
    kName,      // The name of a table or file that was found.
    kData,      // From a query's result, a command's output or an error.
  };

  struct Value {
    std::optional<std::string> text;  // Nothing for NULL.
    Trust trust = Trust::kAuthored;
  };

  // Is given a variable and all the text before it, and returns what to write in its place.
  using Writer = std::function<arrow::Result<std::string>(std::string_view name, const Value& value,
                                                          std::string_view before)>;

  void Set(std::string_view name, std::optional<std::string> text, Trust trust = Trust::kAuthored);
  const Value* Find(std::string_view name) const;

  // Takes the other's variables whose names begin with `prefix`, in place of its own.
  void Adopt(const Variables& other, std::string_view prefix);

  // Braces around anything but a variable's name stay as they are.
  arrow::Result<std::string> Fill(std::string_view text, const Writer& write) const;
  std::string FillPlainly(std::string_view text) const;

  // A name or data stays a name or a value wherever it stands in the statement.
  arrow::Result<std::string> FillSql(std::string_view sql, std::string_view connection_type) const;

 private:
  std::map<std::string, Value, std::less<>> values_;
};

// Returns the identifier in the quotes of this type of connection.
std::string QuoteName(std::string_view name, std::string_view connection_type);

}  // namespace bowshot::config
