#include "connector/postgres/system_catalog.h"

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/strings.h"
#include "sql/dialect.h"

namespace bowshot::postgres {
namespace {

using Kind = Type::Kind;
using sql::Fill;

constexpr std::string_view kFindRelation = R"(
SELECT c.oid, n.nspname, c.relname, c.relkind, c.relhassubclass,
  has_table_privilege(c.oid, 'SELECT'), row_security_active(c.oid), current_database()
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND lower(c.relname) = lower({name} COLLATE "C")
  AND CASE {schema} WHEN '' THEN pg_table_is_visible(c.oid)
      ELSE lower(n.nspname) = lower({schema} COLLATE "C") END)";

// A NOT NULL constraint that is NOT VALID says nothing of the rows that were there before it.
constexpr std::string_view kAttributes = R"(
SELECT a.attname, a.atttypid, a.atttypmod,
  a.attnotnull AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = a.attrelid
    AND contype = 'n' AND a.attnum = ANY (conkey) AND NOT convalidated),
  a.attgenerated <> '', a.attidentity <> '',
  (SELECT collnamespace::regnamespace || '.' || quote_ident(collname) FROM pg_collation
   WHERE oid = a.attcollation AND oid <> t.typcollation)
FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
WHERE a.attrelid = {oid} AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum)";

constexpr std::string_view kPrimaryKey = R"(
SELECT attname FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
WHERE conrelid = {oid} AND contype = 'p' ORDER BY array_position(conkey, attnum))";

constexpr std::string_view kTypes = R"(
SELECT t.oid, k.modifier, t.typtype, format_type(t.oid, k.modifier) AS name,
  format_type(t.oid, -1) AS bare_name, t.typsend::oid <> 0 AND t.typreceive::oid <> 0,
  t.typbasetype, t.typtypmod, CASE WHEN t.typinput = 'array_in'::regproc THEN t.typelem END,
  t.typrelid
FROM (VALUES {keys}) k (id, modifier) JOIN pg_type t ON t.oid = k.id::oid)";
enum TypeColumn {
  kOid,
  kModifier,
  kCategory,
  kName,
  kBareName,
  kHasBinary,
  kBase,
  kBaseModifier,
  kElement,
  kRelation
};

constexpr std::string_view kTypeNamed = R"(
SELECT oid FROM pg_type
WHERE typtype <> 'p' AND typisdefined AND {name} IN (format_type(oid, NULL), format_type(oid, -1)))";

SystemCatalog::TypeKey KeyOf(const std::string& oid, const std::string& modifier) {
  return {ParseInteger(oid).value_or(0), ParseInteger(modifier).value_or(-1)};
}

// A type's name apart from its modifiers.
struct TypeName {
  std::string bare;
  int32_t modifier = -1;  // Only that of a numeric or a varchar.
};

// Takes nothing out of the name that could be more than a modifier.
TypeName SplitTypeName(std::string name) {
  constexpr std::string_view kHarmless =
      "0123456789,-abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  std::vector<std::string> arguments;
  const size_t open = name.find('(');
  const size_t close =
      open == std::string::npos ? open : name.find_first_not_of(kHarmless, open + 1);
  if (close != std::string::npos && name[close] == ')') {
    arguments = SplitList(name.substr(open + 1, close - open - 1));
    name.erase(open, close + 1 - open);
  }
  for (const std::string_view word :
       {" year", " month", " day", " hour", " minute", " second", " to"}) {
    const size_t at = name.starts_with("interval ") ? name.find(word) : std::string::npos;
    if (at != std::string::npos) name.erase(at, word.size());
  }
  if (name == "character varying" && arguments.size() == 1) {
    return {name, static_cast<int32_t>((ParseInteger(arguments[0]).value_or(0) & 0xff'ffff) + 4)};
  }
  if ((name != "numeric" && name != "numeric[]") || arguments.size() != 2) return {name};
  const auto bits = [&](int i) { return ParseInteger(arguments[i]).value_or(0) & 0x7ff; };
  return {name, static_cast<int32_t>((bits(0) << 16 | bits(1)) + 4)};
}

}  // namespace

std::string Constant(std::string_view text) {
  std::string constant = "E'";
  for (const char c : text) constant.append(c == '\'' || c == '\\' ? 2 : 1, c);
  return constant + "'";
}

arrow::Status CheckDatabase(const sql::TableName& name, const std::string& database) {
  if (name.catalog.empty() || name.catalog == database) return arrow::Status::OK();
  return UsageError(name.ToString() + " is not in the database of the URL, " + Quote(database));
}

std::string ResourceName(std::string_view identity, const sql::TableName& table) {
  return std::string(identity) + "/" + Quote(table.schema) + "." + Quote(table.name);
}

arrow::Result<std::vector<std::string>> SystemCatalog::List(const std::string& select) const {
  ARROW_ASSIGN_OR_RAISE(TextRows rows, Select(select));
  std::vector<std::string> values;
  for (auto& row : rows) values.push_back(std::move(row.front()));
  return values;
}

arrow::Result<std::optional<Relation>> SystemCatalog::Find(const sql::TableName& name) const {
  ARROW_ASSIGN_OR_RAISE(TextRows rows,
                        Select(Fill(kFindRelation, {{"schema", Constant(name.schema)},
                                                    {"name", Constant(name.name)}})));
  const auto keep_if_any = [&rows](size_t column, const std::string& exact) {
    const auto differs = [&](const auto& row) { return row[column] != exact; };
    if (!std::ranges::all_of(rows, differs)) std::erase_if(rows, differs);
  };
  keep_if_any(1, name.schema);
  keep_if_any(2, name.name);
  if (rows.size() != 1) return std::nullopt;
  const auto& row = rows.front();
  ARROW_RETURN_NOT_OK(CheckDatabase(name, row[7]));
  return Relation{.oid = row[0],
                  .name = {.schema = row[1], .name = row[2]},
                  .kind = row[3].front(),
                  .has_children = IsTrue(row[4]),
                  .selectable = IsTrue(row[5]),
                  .row_security = IsTrue(row[6])};
}

arrow::Result<std::vector<Attribute>> SystemCatalog::Attributes(const std::string& relation_oid) {
  ARROW_ASSIGN_OR_RAISE(const TextRows rows, Select(Fill(kAttributes, {{"oid", relation_oid}})));
  std::vector<TypeKey> keys;
  for (const auto& row : rows) keys.push_back(KeyOf(row[1], row[2]));
  ARROW_ASSIGN_OR_RAISE(const std::vector<Type> types, Types(keys));

  std::vector<Attribute> attributes;
  for (const auto& row : rows) {
    const Type& type = types[attributes.size()];
    named_.insert_or_assign(type.name, type);
    attributes.push_back({row[0], type, IsTrue(row[3]), IsTrue(row[4]), IsTrue(row[5]), row[6]});
  }
  return attributes;
}

arrow::Result<std::vector<std::string>> SystemCatalog::PrimaryKey(
    const std::string& relation_oid) const {
  return List(Fill(kPrimaryKey, {{"oid", relation_oid}}));
}

arrow::Result<std::vector<Type>> SystemCatalog::Types(std::span<const TypeKey> keys) {
  std::vector<std::string> unknown;
  for (const TypeKey& key : std::set(keys.begin(), keys.end())) {
    if (types_.contains(key)) continue;
    unknown.push_back("(" + std::to_string(key.first) + ", " + std::to_string(key.second) + ")");
  }
  if (!unknown.empty()) {
    ARROW_ASSIGN_OR_RAISE(const TextRows rows,
                          Select(Fill(kTypes, {{"keys", Join(unknown, ", ")}})));
    for (const auto& row : rows) {
      const TypeKey key = KeyOf(row[kOid], row[kModifier]);
      ARROW_ASSIGN_OR_RAISE(Type type, Complete(key, row));
      types_.emplace(key, std::move(type));
    }
  }
  std::vector<Type> types;
  for (const TypeKey& key : keys) {
    const auto found = types_.find(key);
    if (found == types_.end()) return arrow::Status::IOError("type ", key.first, " was dropped");
    types.push_back(found->second);
  }
  return types;
}

arrow::Result<Type> SystemCatalog::TypeOf(TypeKey key) {
  ARROW_ASSIGN_OR_RAISE(std::vector<Type> types, Types({&key, 1}));
  return std::move(types.front());
}

arrow::Result<Type> SystemCatalog::Complete(const TypeKey& key,
                                            const std::vector<std::string>& row) {
  Type type{.kind = KindOf(key.first),
            .oid = key.first,
            .modifier = key.second,
            .binary = IsTrue(row[kHasBinary]),
            .base_name = row[kName],
            .bare_name = row[kBareName]};
  if (row[kCategory] == "d") {
    ARROW_ASSIGN_OR_RAISE(type, TypeOf(KeyOf(row[kBase], row[kBaseModifier])));
  } else if (row[kCategory] == "e") {
    type.kind = Kind::kText;
  } else if (!row[kElement].empty()) {
    type.kind = Kind::kArray;
    ARROW_ASSIGN_OR_RAISE(type.members.emplace_back().type,
                          TypeOf(KeyOf(row[kElement], row[kModifier])));
  } else if (row[kCategory] == "c") {
    ARROW_ASSIGN_OR_RAISE(const auto fields, Attributes(row[kRelation]));
    for (const Attribute& field : fields) type.members.push_back({field.name, field.type});
    if (!fields.empty()) type.kind = Kind::kComposite;
  } else if (row[kCategory] == "p") {
    type.binary = false;  // A record of no known type, or void.
  }
  for (const auto& member : type.members) type.binary = type.binary && member.type.binary;
  type.declared_oid = key.first;
  type.name = row[kName];
  return type;
}

arrow::Result<std::optional<Type>> SystemCatalog::TypeNamed(const std::string& name) {
  if (const Type* known = Known(name)) return *known;
  if (name.find('\0') != std::string::npos) return std::nullopt;
  const auto [bare, modifier] = SplitTypeName(name);
  ARROW_ASSIGN_OR_RAISE(const auto oids, List(Fill(kTypeNamed, {{"name", Constant(bare)}})));
  if (oids.empty()) return std::nullopt;
  ARROW_ASSIGN_OR_RAISE(Type type, TypeOf({KeyOf(oids.front(), "").first, modifier}));
  type.name = name;
  named_.emplace(name, type);
  return type;
}

const Type* SystemCatalog::Known(std::string_view name) const {
  const auto found = named_.find(name);
  return found == named_.end() ? nullptr : &found->second;
}

arrow::Result<std::string> SystemCatalog::Identity() const {
  // Host names vary, and a restored backup has the system identifier of its original.
  ARROW_ASSIGN_OR_RAISE(
      const auto values,
      List("SELECT 'postgres://' || extract(epoch FROM pg_postmaster_start_time())"
           " || '/' || quote_ident(current_database())"));
  return values.front();
}

}  // namespace bowshot::postgres
