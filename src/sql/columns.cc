#include "sql/columns.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include <arrow/array.h>
#include <arrow/type.h>

#include "core/cast.h"
#include "core/strings.h"
#include "core/types.h"

namespace bowshot::sql {
namespace {

using FieldPtr = std::shared_ptr<arrow::Field>;

constexpr std::string_view kRenameColumn = "Rename it with --select 'old as new'.";

arrow::Result<Column> NewColumn(const Dialect& dialect, const FieldPtr& offered, bool key) {
  ARROW_RETURN_NOT_OK(CheckName(dialect, offered->name(), kRenameColumn));
  return dialect.new_column(offered->WithType(PlainType(offered->type())), key);
}

// Returns where the character set and the collation begin in the name of a type.
size_t CollationAt(const std::string& type_name) {
  const std::string lower = Lower(type_name);
  return std::min({lower.find(" character set "), lower.find(" collate "), lower.size()});
}

// Returns the name of a type of varying length, spelt as the database spells that of `held`.
std::string Varchar(const Column& held, int64_t length) {
  const std::string bare = held.type_name.substr(0, held.type_name.find('('));
  return (bare == "char" ? "varchar" : bare) + "(" + std::to_string(length) + ")";
}

// Only the length is taken from the source's type: a char(n) would pad or trim the values, and an
// enum or a domain would refuse some.
std::optional<Column> LongerText(const Dialect& dialect, const FieldPtr& offered,
                                 const Column& held, bool key) {
  const auto own = dialect.new_column(offered, key);
  FieldPtr field = held.field->RemoveMetadata();
  if (own.ok() && own->max_length > 0) {
    field = WithLabel(WithLabel(field, kDialectKey, dialect.name), kSourceTypeKey,
                      Varchar(held, own->max_length));
  }
  auto made = dialect.new_column(field, key);
  if (!made.ok() || (made->max_length > 0 && made->max_length <= held.max_length))
    return std::nullopt;
  made->type_name = made->type_name.substr(0, CollationAt(made->type_name)) +
                    held.type_name.substr(CollationAt(held.type_name));
  return std::move(made).ValueUnsafe();
}

// Returns a column for all values of both, if `held` is too narrow and there is one.
std::optional<Column> Wider(const Dialect& dialect, const FieldPtr& offered, const Column& held,
                            bool key) {
  const auto& narrow = held.field->type();
  const auto wide = Widen(narrow, offered->type());
  if (wide == nullptr || IsJson(*narrow)) return std::nullopt;
  if (IsText(*narrow) && held.max_length > 0) {
    return LongerText(dialect, IsText(*offered->type()) ? offered : arrow::field("", wide), held,
                      key);
  }
  if (wide->Equals(*narrow)) return std::nullopt;

  // The source's own type may give the old values another meaning, as MySQL's YEAR makes 2005 of
  // 5. Only a numeric without bounds is taken over, since no Arrow type says as much.
  const bool unbounded =
      wide->Equals(*offered->type()) && Label(*offered, kSourceTypeKey) == "numeric";
  const FieldPtr field = unbounded ? offered : arrow::field("", wide);
  auto made = dialect.new_column(
      field->WithName(held.field->name())->WithNullable(held.field->nullable()), key);
  if (!made.ok()) return std::nullopt;
  Column column = std::move(made).ValueUnsafe();
  const auto& type = column.field->type();
  // The database may have no such type, and have answered with the old one or with text.
  const auto both = Widen(type, narrow);
  const bool holds_more = both != nullptr && both->Equals(*type) && !type->Equals(*narrow) &&
                          !EqualIgnoringCase(column.type_name, held.type_name);
  return holds_more ? std::optional(std::move(column)) : std::nullopt;
}

LoadColumn Into(const Dialect& dialect, const FieldPtr& offered, const Column& held, bool key,
                SchemaChanges changes) {
  LoadColumn column{.staged = held, .held = held};
  if (const FieldPtr adapted = dialect.adapt ? dialect.adapt(offered, held) : nullptr) {
    column.staged.field =
        adapted->WithName(held.field->name())->WithNullable(held.field->nullable());
  } else if (changes == SchemaChanges::kWiden && !dialect.widen_column.empty() && !held.generated) {
    if (auto wider = Wider(dialect, offered, held, key)) {
      column.staged = *std::move(wider);
      column.may_widen = true;
    }
  }
  if (held.generated) column.staged.field = column.staged.field->WithNullable(true);
  return column;
}

// Returns for each offered field the table's column, or null. A name that matches exactly has the
// first claim, so "Qty" does not take the column of "qty".
std::vector<const Column*> Pair(const arrow::FieldVector& offered, const Table& table) {
  const arrow::FieldVector held = FieldsOf(table.columns);
  const arrow::Schema source(offered);
  std::vector<const Column*> paired;
  for (const FieldPtr& field : offered) {
    const auto index = FindColumn(held, field->name());
    const Column* column = index ? &table.columns[*index] : nullptr;
    if (column != nullptr && column->field->name() != field->name() &&
        source.GetFieldIndex(column->field->name()) >= 0) {
      column = nullptr;
    }
    paired.push_back(column);
  }
  return paired;
}

arrow::Status CheckDistinct(const Dialect& dialect, const arrow::FieldVector& offered,
                            const std::vector<LoadColumn>& columns) {
  if (columns.empty())
    return arrow::Status::Invalid("the source has no columns to make a table of");
  std::map<std::string, size_t> seen;
  for (size_t i = 0; i < columns.size(); ++i) {
    const std::string& name = columns[i].name();
    const auto [first, fresh] = seen.emplace(dialect.case_blind ? Lower(name) : name, i);
    if (fresh) continue;
    return arrow::Status::Invalid("columns ", Quote(offered[first->second]->name()), " and ",
                                  Quote(offered[i]->name()), " would be one column in the target. ",
                                  "Rename one with --select 'old as new'.");
  }
  return arrow::Status::OK();
}

int64_t Characters(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; });
}

bool Contains(std::span<const int> key, size_t index) {
  return std::ranges::find(key, static_cast<int>(index)) != key.end();
}

}  // namespace

const std::string& LoadColumn::name() const { return staged.field->name(); }

bool LoadColumn::Fits(const std::shared_ptr<arrow::Array>& values) const {
  if (values->type_id() != arrow::Type::STRING) {
    return CastExactly(values, held->field->type(), name()).ok();
  }
  const auto& texts = static_cast<const arrow::StringArray&>(*values);
  for (int64_t row = 0; row < texts.length(); ++row) {
    if (texts.value_length(row) > held->max_length && texts.IsValid(row) &&
        Characters(texts.GetView(row)) > held->max_length) {
      return false;
    }
  }
  return true;
}

arrow::Result<std::vector<LoadColumn>> NewColumns(const Dialect& dialect,
                                                  const arrow::FieldVector& offered,
                                                  std::span<const int> key) {
  std::vector<LoadColumn> columns(offered.size());
  for (size_t i = 0; i < offered.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(columns[i].staged, NewColumn(dialect, offered[i], Contains(key, i)));
  }
  ARROW_RETURN_NOT_OK(CheckDistinct(dialect, offered, columns));
  return columns;
}

arrow::Result<std::vector<LoadColumn>> MatchColumns(const Dialect& dialect,
                                                    const arrow::FieldVector& offered,
                                                    std::span<const int> key, const Table& table,
                                                    SchemaChanges changes) {
  const std::vector<const Column*> paired = Pair(offered, table);
  const std::string table_name = Quote(table.name.name);
  if (!offered.empty() && std::ranges::count(paired, nullptr) == std::ssize(paired)) {
    return arrow::Status::Invalid(
        "table ", table_name, " has none of the source's columns, such as ",
        Quote(offered.front()->name()), ". Rename them with --select 'old as new', or replace the ",
        "table with --mode full-refresh --schema-changes recreate.");
  }
  std::vector<LoadColumn> columns(offered.size());
  for (size_t i = 0; i < offered.size(); ++i) {
    if (paired[i] != nullptr) {
      columns[i] = Into(dialect, offered[i], *paired[i], Contains(key, i), changes);
    } else if (changes == SchemaChanges::kNone || dialect.add_column.empty()) {
      return arrow::Status::Invalid(
          "table ", table_name, " has no column ", Quote(offered[i]->name()),
          ". Leave it out with --select",
          dialect.add_column.empty() ? "." : ", or allow it with --schema-changes add.");
    } else {
      // The rows that are there already have no value for it.
      ARROW_ASSIGN_OR_RAISE(columns[i].staged,
                            NewColumn(dialect, offered[i]->WithNullable(true), Contains(key, i)));
    }
  }
  ARROW_RETURN_NOT_OK(CheckDistinct(dialect, offered, columns));
  return columns;
}

arrow::Status CheckName(const Dialect& dialect, std::string_view name, std::string_view remedy) {
  if (name.find('\0') != std::string_view::npos) {
    return arrow::Status::Invalid("the name ", Quote(name.substr(0, name.find('\0'))),
                                  "... holds a NUL character. ", remedy);
  }
  const size_t size = dialect.counts_characters ? Characters(name) : name.size();
  if (dialect.max_name_bytes == 0 || size <= dialect.max_name_bytes) {
    return arrow::Status::OK();
  }
  return arrow::Status::Invalid(
      "the name ", Quote(name), " is longer than the ", dialect.max_name_bytes,
      dialect.counts_characters ? " characters" : " bytes", " that the target allows. ", remedy);
}

}  // namespace bowshot::sql
