#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace bowshot {

struct ReadRequest;

namespace json {

class Shape;

// What becomes of the values of one key.
struct Member {
  enum class Role {
    kGuessed,
    kDeclared,  // A value that does not fit makes a bad row.
    kUnwanted,  // Its column is all NULL.
    kSpread,    // It is no column itself, but has `members`: the row, or a flattened object.
  };

  std::string key;
  std::string name;  // Of the column.
  Role role = Role::kSpread;
  std::shared_ptr<arrow::DataType> type;
  std::vector<Member> members;
};

// The columns that rows are read into.
struct Table {
  static arrow::Result<Table> Of(const Shape& rows, const ReadRequest& request,
                                 int64_t flatten_depth);

  // Whether a key of the row that is not among its members has to become a column.
  bool Wants(std::string_view key) const;

  Member row;
  std::shared_ptr<arrow::Schema> schema;
  int64_t fields = 0;                 // Of the schema, at all depths.
  std::vector<std::string> selected;  // Empty for all.
  int64_t flatten_depth = 0;          // How many levels of objects are spread into columns.
  std::vector<std::string> notes;     // For the user.
};

}  // namespace json
}  // namespace bowshot
