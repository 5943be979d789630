#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <arrow/result.h>

#include "connector/postgres/codec/type.h"
#include "sql/table.h"

namespace bowshot::postgres {

// A result as text. NULL is empty, and true begins with "t".
using TextRows = std::vector<std::vector<std::string>>;
// Runs a SELECT that has no parameters.
using Ask = std::function<arrow::Result<TextRows>(const std::string& select)>;

inline bool IsTrue(std::string_view text) { return text.starts_with('t'); }

// Writes text as a string constant, whatever the server's settings.
std::string Constant(std::string_view text);

// A table, a view, a materialised view or a foreign table.
struct Relation {
  static constexpr char kTable = 'r';
  static constexpr char kPartitioned = 'p';
  static constexpr char kMaterialized = 'm';
  static constexpr char kView = 'v';

  std::string oid;
  sql::TableName name;
  char kind = kTable;
  bool has_children = false;
  bool selectable = false;    // As a whole, and not just column by column.
  bool row_security = false;  // Policies apply to this user.

  bool is_table() const { return kind == kTable || kind == kPartitioned; }
};

struct Attribute {
  std::string name;
  Type type;
  bool not_null = false;
  bool generated = false;
  bool identity = false;
  std::string collation;  // Quoted. Empty for that of the type.
};

// What one database says of its tables and types. Not thread-safe.
class SystemCatalog {
 public:
  using TypeKey = std::pair<uint32_t, int32_t>;  // An OID and a modifier.

  explicit SystemCatalog(Ask ask) : ask_(std::move(ask)) {}

  arrow::Result<TextRows> Select(const std::string& select) const { return ask_(select); }
  // Returns the first column.
  arrow::Result<std::vector<std::string>> List(const std::string& select) const;

  // Finds the relation of exactly this name, or else the only one that differs in letter case
  // alone. A name without a schema is looked up on the search path.
  arrow::Result<std::optional<Relation>> Find(const sql::TableName& name) const;

  arrow::Result<std::vector<Attribute>> Attributes(const std::string& relation_oid);
  arrow::Result<std::vector<std::string>> PrimaryKey(const std::string& relation_oid) const;
  arrow::Result<std::vector<Type>> Types(std::span<const TypeKey> keys);

  // Finds a type by its name as servers print it, such as "numeric(8,2)[]". The name may come from
  // anywhere: if a type is returned, it is nothing but the name of that type.
  arrow::Result<std::optional<Type>> TypeNamed(const std::string& name);

  // Returns a type that Attributes() or TypeNamed() has returned, or null.
  const Type* Known(std::string_view name) const;

  // Returns what tells this database from every other, as the start of a resource's name.
  arrow::Result<std::string> Identity() const;

 private:
  arrow::Result<Type> Complete(const TypeKey& key, const std::vector<std::string>& row);
  arrow::Result<Type> TypeOf(TypeKey key);

  const Ask ask_;
  std::map<TypeKey, Type> types_;
  std::map<std::string, Type, std::less<>> named_;
};

// Refuses a name whose first of three parts is not `database`.
arrow::Status CheckDatabase(const sql::TableName& name, const std::string& database);

// Names a table for SourceTraits::resources and TargetTraits::resource.
std::string ResourceName(std::string_view identity, const sql::TableName& table);

}  // namespace bowshot::postgres
