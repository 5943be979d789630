#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/type_fwd.h>

namespace bowshot::mysql {

enum class Family {
  kInteger,
  kYear,
  kBit,
  kFloat,
  kDecimal,
  kDate,
  kDateTime,
  kTime,
  kText,
  kJson,
  kBytes,
  kNull,
};

// A column's type, as the catalogue, a result or a label gives it.
struct ColumnType {
  // Reads a COLUMN_TYPE such as "decimal(30,12) unsigned", and ignores any words after it.
  static std::optional<ColumnType> Parse(std::string_view text);
  // For the name of a type that is known.
  static ColumnType Named(std::string_view name, std::vector<int> sizes = {});

  // Made of the parsed parts alone, and so safe in a statement.
  std::string ToSql() const;

  // The type in which values are read.
  std::shared_ptr<arrow::DataType> ReadAs() const;
  // The narrowest type that holds all that the column can.
  std::shared_ptr<arrow::DataType> StoredAs() const;

  int size(size_t index = 0) const { return index < sizes.size() ? sizes[index] : 0; }

  std::string_view name;
  Family family = Family::kNull;
  int width = 0;           // Of integers and floats in the binary protocol, in bytes.
  std::vector<int> sizes;  // The numbers in parentheses.
  // Of an ENUM or SET. Empty where the catalogue cannot spell them.
  std::vector<std::string> members;
  bool is_unsigned = false;
  bool in_utc = false;  // A TIMESTAMP, or a DATETIME whose comment says so.
};

// A column of a result.
struct ResultColumn {
  std::string name;
  ColumnType type;
};

}  // namespace bowshot::mysql
