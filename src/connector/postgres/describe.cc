#include "connector/postgres/describe.h"

#include <arrow/type.h>

#include "connector/postgres/dialect.h"
#include "core/error.h"
#include "core/strings.h"
#include "core/types.h"
#include "sql/dialect.h"

namespace bowshot::postgres {
namespace {

using sql::Fill;

constexpr std::string_view kFindSchema = R"(
SELECT coalesce(
    (SELECT nspname::text FROM pg_namespace WHERE lower(nspname) = lower({schema} COLLATE "C")
     ORDER BY nspname::text <> {schema} LIMIT 1),
    CASE WHEN {schema} = '' THEN coalesce(current_schema(), 'public')::text END),
  current_database())";

constexpr std::string_view kTraits = R"(
SELECT EXISTS (SELECT FROM pg_constraint WHERE contype = 'f' AND confrelid = c.oid),
  c.relkind = 'r' AND NOT c.relhassubclass AND has_table_privilege(c.oid, 'TRUNCATE'),
  (SELECT conname FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p'),
  {swappable}
FROM pg_class c WHERE c.oid = {oid})";

// True for a table that is nothing but columns, defaults and a plain primary key, and that CREATE
// TABLE would make just as it is. A snapshot from before a swap would find the new table empty, so
// nobody may hold one; bowshot's readers lock their table before they take theirs.
constexpr std::string_view kSwappable = R"(
c.relkind = 'r' AND c.relpersistence = 'p' AND c.relreplident = 'd' AND c.reloftype = 0
AND c.reltablespace = 0 AND current_setting('default_tablespace') = ''
AND c.relam = (SELECT oid FROM pg_am WHERE amname = current_setting('default_table_access_method'))
AND c.reloptions IS NULL AND c.relacl IS NULL AND NOT c.relrowsecurity AND NOT c.relforcerowsecurity
AND pg_get_userbyid(c.relowner) = current_user AND has_schema_privilege(c.relnamespace, 'CREATE')
AND NOT EXISTS (SELECT FROM pg_default_acl WHERE defaclrole = c.relowner)
AND NOT EXISTS (SELECT FROM pg_publication)
AND NOT EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid = c.oid)
AND NOT EXISTS (SELECT FROM pg_inherits WHERE c.oid IN (inhrelid, inhparent))
AND NOT EXISTS (SELECT FROM pg_description WHERE objoid = c.oid AND objsubid = 0)
AND NOT EXISTS (SELECT FROM pg_seclabel WHERE objoid = c.oid)
AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
  AND (attacl IS NOT NULL OR attoptions IS NOT NULL OR attstattarget >= 0))
AND NOT EXISTS (SELECT FROM pg_index i JOIN pg_class x ON x.oid = i.indexrelid
  WHERE i.indrelid = c.oid AND NOT (i.indisprimary AND i.indimmediate AND NOT i.indisclustered
    AND NOT i.indisexclusion AND i.indnatts = i.indnkeyatts AND x.reloptions IS NULL
    AND x.reltablespace = 0 AND obj_description(x.oid, 'pg_class') IS NULL))
AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = c.tableoid AND objid = c.oid AND deptype = 'e')
AND NOT EXISTS (SELECT FROM pg_depend WHERE refclassid = c.tableoid AND refobjid = c.oid
  AND classid <> 'pg_attrdef'::regclass AND objid NOT IN (c.oid, c.reltype, c.reltoastrelid)
  AND objid NOT IN (SELECT oid FROM pg_constraint WHERE conrelid = c.oid AND convalidated
    AND contype IN ('p', 'n') AND obj_description(oid, 'pg_constraint') IS NULL))
AND NOT EXISTS (SELECT FROM pg_depend JOIN pg_type t ON refobjid IN (t.oid, t.typarray)
  WHERE t.oid = c.reltype AND refclassid = t.tableoid AND deptype = 'n')
AND NOT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database()
  AND backend_xmin IS NOT NULL AND usesysid IS NOT NULL AND pid <> pg_backend_pid()
  AND application_name <> 'bowshot'))";

// Returns statements that move each serial or identity column's sequence past the loaded rows.
constexpr std::string_view kAdvanceSequences = R"(
SELECT format('SELECT setval(%1$s, top) FROM (SELECT max(%2$I) AS top FROM %3$s) loaded'
    || ' WHERE top BETWEEN coalesce(pg_sequence_last_value(%1$s), %4$s) AND %5$s',
  s.seqrelid, a.attname, {table}, s.seqstart, s.seqmax)
FROM pg_depend d JOIN pg_sequence s ON s.seqrelid = d.objid
  JOIN pg_attribute a ON a.attrelid = d.refobjid AND a.attnum = d.refobjsubid
WHERE d.classid = 'pg_class'::regclass AND d.refclassid = d.classid AND d.refobjid = {oid}
  AND s.seqincrement > 0 AND a.atttypid IN (20, 21, 23)
  AND has_sequence_privilege(s.seqrelid, 'UPDATE') AND has_sequence_privilege(s.seqrelid, 'SELECT')
  AND has_column_privilege(a.attrelid, a.attnum, 'SELECT'))";

constexpr std::string_view kListTables = R"(
SELECT relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE nspname = {schema} AND relkind = 'r' AND starts_with(relname::text, {prefix})
  AND pg_has_role(relowner, 'USAGE'))";

sql::Column ColumnOf(const Attribute& attribute) {
  const Type& type = attribute.type;
  // A numeric without bounds takes any decimal. This one is for reading its watermark.
  const auto arrow_type = type.binary ? ArrowType(type, DecimalType(76, 38)) : arrow::utf8();
  const std::string collate = attribute.collation.empty() ? "" : " COLLATE " + attribute.collation;
  return {
      .field = WithTypeLabels(arrow::field(attribute.name, arrow_type, !attribute.not_null), type),
      .type_name = type.name + collate,
      .max_length = MaxLength(type),
      .generated = attribute.generated,
      .identity = attribute.identity};
}

arrow::Result<sql::Table> DescribeMissing(const SystemCatalog& catalog,
                                          const sql::TableName& name) {
  ARROW_ASSIGN_OR_RAISE(const TextRows rows,
                        catalog.Select(Fill(kFindSchema, {{"schema", Constant(name.schema)}})));
  const std::string& schema = rows[0][0];
  ARROW_RETURN_NOT_OK(CheckDatabase(name, rows[0][1]));
  return sql::Table{.name = {.schema = schema.empty() ? name.schema : schema, .name = name.name},
                    .schema_exists = !schema.empty()};
}

}  // namespace

arrow::Result<sql::Table> DescribeTable(SystemCatalog& catalog, const sql::TableName& name) {
  ARROW_ASSIGN_OR_RAISE(const std::optional<Relation> relation, catalog.Find(name));
  if (!relation) return DescribeMissing(catalog, name);
  if (!relation->is_table()) {
    return UsageError(relation->name.ToString() +
                      " is a view or a foreign table. Name a table with --into.");
  }

  sql::Table table{.name = relation->name, .exists = true};
  ARROW_ASSIGN_OR_RAISE(const auto attributes, catalog.Attributes(relation->oid));
  for (const Attribute& attribute : attributes) table.columns.push_back(ColumnOf(attribute));
  ARROW_ASSIGN_OR_RAISE(table.primary_key, catalog.PrimaryKey(relation->oid));

  const std::string& oid = relation->oid;
  ARROW_ASSIGN_OR_RAISE(const TextRows rows,
                        catalog.Select(Fill(kTraits, {{"oid", oid}, {"swappable", kSwappable}})));
  if (rows.empty()) return DescribeMissing(catalog, name);
  table.referenced = IsTrue(rows[0][0]);
  // TRUNCATE would pass over the policies that hide rows from this user.
  table.truncatable = IsTrue(rows[0][1]) && !table.referenced && !relation->row_security;
  table.key_name = rows[0][2];
  table.swappable = IsTrue(rows[0][3]);

  const std::string quoted = Constant(ReadDialect().Quote(table.name));
  ARROW_ASSIGN_OR_RAISE(table.after_load,
                        catalog.List(Fill(kAdvanceSequences, {{"oid", oid}, {"table", quoted}})));
  return table;
}

arrow::Result<std::vector<std::string>> ListTables(const SystemCatalog& catalog,
                                                   const sql::TableName& table,
                                                   const std::string& prefix) {
  return catalog.List(
      Fill(kListTables, {{"schema", Constant(table.schema)}, {"prefix", Constant(prefix)}}));
}

std::string LockStatement(const sql::TableName& table) {
  // Names that differ in letter case alone may come to mean one table.
  const std::string key = Constant("bowshot " + Lower(ReadDialect().Quote(table)));
  return "SELECT pg_advisory_lock(hashtextextended(" + key + ", 0))::text";
}

}  // namespace bowshot::postgres
