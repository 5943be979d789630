#include "connector/file/read/unite.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "core/strings.h"
#include "core/types.h"

namespace bowshot::files {
namespace {

using TypePtr = std::shared_ptr<arrow::DataType>;

// A name, and how many columns before it in its file have the same.
using Key = std::pair<std::string_view, int>;

std::vector<Key> KeysOf(const arrow::FieldVector& fields) {
  std::map<std::string_view, int> seen;
  std::vector<Key> keys;
  keys.reserve(fields.size());
  for (const auto& field : fields) keys.emplace_back(field->name(), seen[field->name()]++);
  return keys;
}

// One column as some file has it.
struct Variant {
  std::shared_ptr<arrow::Field> field;
  const FileSchema* file;

  const TypePtr& type() const { return field->type(); }
};
using Variants = std::vector<Variant>;

struct Column {
  Variants variants;  // No two alike.
  size_t schemas = 0;
};

// Whether JSON in `own`, at any depth, would be text in `wide`. Its strings would keep their
// quotes there, beside strings without.
bool JsonBecomesText(const arrow::DataType& own, const arrow::DataType& wide) {
  if (IsJson(own)) return IsText(wide);
  if (wide.num_fields() == 0) return false;
  return std::ranges::any_of(own.fields(), [&](const auto& child) {
    const auto other =
        wide.id() == arrow::Type::STRUCT
            ? static_cast<const arrow::StructType&>(wide).GetFieldByName(child->name())
            : wide.field(0);
    return other && JsonBecomesText(*child->type(), *other->type());
  });
}

TypePtr WidenAll(const Variants& variants) {
  TypePtr type = arrow::null();
  for (const Variant& variant : variants) {
    type = &variant == variants.data() ? variant.type() : CommonType(type, variant.type());
    if (!type) break;
  }
  return type;
}

arrow::Status Clash(const Variants& variants) {
  // Three types can clash where no two do, and then the first and the last are named.
  std::pair clash(&variants.front(), &variants.back());
  for (const Variant& b : variants) {
    const auto a =
        std::ranges::find_if(variants, [&](auto& v) { return !CommonType(v.type(), b.type()); });
    if (a == variants.end()) continue;
    clash = {&b, &*a};
    break;
  }
  const auto& [a, b] = clash;
  return arrow::Status::Invalid(
      "column ", Quote(a->field->name()), " is ", a->type()->ToString(), " in ", a->file->file,
      " and ", b->type()->ToString(), " in ", b->file->file,
      ", and no type holds both. Name one with --columns, or leave the column out with --select");
}

bool IsNumber(const Variant& variant) {
  const arrow::Type::type id = variant.type()->id();
  return arrow::is_numeric(id) || arrow::is_decimal(id) || id == arrow::Type::NA;
}

// Whether the values are JSON other than strings, which text could not tell from strings.
bool NeedsJson(const Variant& variant) {
  const arrow::Type::type id = variant.type()->id();
  if (variant.file->untyped || id == arrow::Type::NA) return false;
  return IsNumber(variant) || id == arrow::Type::BOOL || arrow::is_nested(id) ||
         IsJson(*variant.type());
}

arrow::Result<TypePtr> UniteTypes(const Variants& variants, const arrow::FieldVector& declared,
                                  Union& united) {
  if (TypePtr wide = WidenAll(variants)) return wide;
  const std::string& name = variants[0].field->name();
  if (const auto index = FindColumn(declared, name)) return declared[*index]->type();

  Variants stored = variants;
  std::erase_if(stored, [](const Variant& variant) { return variant.file->from_text; });
  TypePtr type = WidenAll(stored);
  if (!type) return Clash(stored);
  if (type->id() == arrow::Type::NA) {
    if (std::ranges::all_of(variants, IsNumber)) {
      united.maybe_doubles.push_back(name);
      return arrow::float64();
    }
    const bool json = std::ranges::any_of(variants, NeedsJson) &&
                      std::ranges::none_of(variants, [](auto& v) { return v.file->untyped; });
    type = json ? JsonType() : arrow::utf8();
  }
  united.to_declare.push_back(arrow::field(name, PlainType(type)));
  return type;
}

}  // namespace

TypePtr CommonType(const TypePtr& a, const TypePtr& b) {
  const TypePtr wide = Widen(a, b);
  return !wide || JsonBecomesText(*a, *wide) || JsonBecomesText(*b, *wide) ? nullptr : wide;
}

arrow::Result<Union> Unite(std::span<const FileSchema> files, const arrow::FieldVector& declared) {
  std::set<std::pair<const arrow::Schema*, bool>> schemas;
  std::map<Key, size_t> index;
  std::vector<Column> columns;
  for (const FileSchema& file : files) {
    if (!schemas.emplace(file.schema, file.from_text).second) continue;
    const std::vector<Key> keys = KeysOf(file.schema->fields());
    for (int i = 0; i < file.schema->num_fields(); ++i) {
      const auto [entry, is_new] = index.emplace(keys[i], columns.size());
      Column& column = is_new ? columns.emplace_back() : columns[entry->second];
      const auto& field = file.schema->field(i);
      const auto alike = [&](const Variant& other) {
        return other.file->from_text == file.from_text &&
               other.field->Equals(*field, /*check_metadata=*/true);
      };
      if (std::ranges::none_of(column.variants, alike)) column.variants.push_back({field, &file});
      ++column.schemas;
    }
  }

  Union united;
  for (const auto& [variants, present_in] : columns) {
    ARROW_ASSIGN_OR_RAISE(const TypePtr type, UniteTypes(variants, declared, united));
    const bool nullable =
        present_in < schemas.size() ||
        std::ranges::any_of(variants, [](auto& v) { return v.field->nullable(); });
    // Labels such as "varchar(20)" hold only if all files agree.
    const auto first = variants[0].field->WithNullable(nullable);
    const bool agree = std::ranges::all_of(variants, [&](const Variant& variant) {
      return variant.field->WithNullable(nullable)->Equals(*first, /*check_metadata=*/true);
    });
    united.fields.push_back(agree ? first : arrow::field(first->name(), type, nullable));
  }
  return united;
}

std::vector<int> PositionsIn(const arrow::Schema& schema, const arrow::FieldVector& united) {
  std::map<Key, int> index;
  for (const Key& key : KeysOf(schema.fields())) index.emplace(key, index.size());
  std::vector<int> positions;
  for (const Key& key : KeysOf(united)) {
    const auto found = index.find(key);
    positions.push_back(found == index.end() ? -1 : found->second);
  }
  return positions;
}

}  // namespace bowshot::files
