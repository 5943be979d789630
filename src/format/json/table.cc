#include "format/json/table.h"

#include <algorithm>
#include <set>
#include <utility>

#include <arrow/type.h>

#include "core/source.h"
#include "core/strings.h"
#include "core/types.h"
#include "format/json/json_limits.h"
#include "format/json/shape.h"

namespace bowshot::json {
namespace {

constexpr std::string_view kSeparator = "__";

bool Lists(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::any_of(names,
                             [&](const auto& each) { return EqualIgnoringCase(each, name); });
}

bool Selects(const std::vector<std::string>& selected, std::string_view name) {
  return selected.empty() || Lists(selected, name);
}

// On its way through a struct, an object would gain the keys of all others.
std::shared_ptr<arrow::DataType> GivenType(const ReadRequest& request, std::string_view name) {
  if (auto type = request.TypeInsteadOfGuess(name)) return type;
  const auto existing = FindColumn(request.existing, name);
  return existing && IsJson(*request.existing[*existing]->type()) ? JsonType() : nullptr;
}

int64_t CountFields(const arrow::FieldVector& fields) {
  int64_t count = std::ssize(fields);
  for (const auto& field : fields) count += CountFields(field->type()->fields());
  return count;
}

class Planner {
 public:
  Planner(const ReadRequest& request, Table& table) : request_(request), table_(table) {}

  void Spread(const Shape& shape, const std::string& prefix, int64_t depth, Member& parent) {
    arrow::FieldVector fields;
    for (size_t i = 0; i < shape.keys().size(); ++i) {
      const std::string key(shape.keys()[i]);
      Member& member = parent.members.emplace_back(Member{.key = key, .name = prefix + key});
      Decide(shape.member(i), depth, member);
      fields.push_back(arrow::field(key, member.type));
    }
    parent.type = arrow::struct_(fields);
  }

  const arrow::FieldVector& columns() const { return columns_; }

 private:
  void Decide(const Shape& shape, int64_t depth, Member& member) {
    auto given = GivenType(request_, member.name);
    if (!given && depth < table_.flatten_depth && shape.IsStruct()) {
      return Spread(shape, member.name + std::string(kSeparator), depth + 1, member);
    }
    if (!given && request_.verbatim_except && !Lists(*request_.verbatim_except, member.name)) {
      given = arrow::utf8();
    }
    if (!Selects(table_.selected, member.name)) {
      member.role = Member::Role::kUnwanted;
      member.type = arrow::null();
    } else {
      member.role = given ? Member::Role::kDeclared : Member::Role::kGuessed;
      member.type = given ? PlainType(given) : shape.Type(member.name, table_.notes);
    }
    columns_.push_back(arrow::field(member.name, member.type));
  }

  const ReadRequest& request_;
  Table& table_;
  arrow::FieldVector columns_;
};

arrow::Status CheckFlattened(const arrow::FieldVector& columns) {
  constexpr std::string_view kRemedy = ". Keep an object whole with --columns NAME:json";
  if (columns.size() > kMaxColumns) {
    return arrow::Status::Invalid("--flatten makes more columns than the limit of ", kMaxColumns,
                                  kRemedy);
  }
  std::set<std::string_view> names;
  for (const auto& column : columns) {
    if (names.insert(column->name()).second) continue;
    return arrow::Status::Invalid("--flatten makes two columns ", Quote(column->name()), kRemedy);
  }
  return arrow::Status::OK();
}

}  // namespace

arrow::Result<Table> Table::Of(const Shape& rows, const ReadRequest& request,
                               int64_t flatten_depth) {
  Table table{.selected = request.columns, .flatten_depth = flatten_depth};
  Planner planner(request, table);
  planner.Spread(rows, "", 0, table.row);
  if (flatten_depth > 0) ARROW_RETURN_NOT_OK(CheckFlattened(planner.columns()));
  table.schema = arrow::schema(planner.columns());
  table.fields = CountFields(planner.columns());
  return table;
}

bool Table::Wants(std::string_view key) const {
  return flatten_depth > 0 || Selects(selected, key);
}

}  // namespace bowshot::json
