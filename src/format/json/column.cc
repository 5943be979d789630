#include "format/json/column.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include <arrow/array.h>
#include <arrow/type.h>

#include "core/error.h"
#include "core/strings.h"
#include "core/text/array_parts.h"
#include "core/text/column_parser.h"
#include "core/text/text_buffer.h"
#include "core/types.h"
#include "format/json/key_index.h"
#include "format/json/table.h"

namespace bowshot::json {
namespace {

using Type = std::shared_ptr<arrow::DataType>;
using Data = std::shared_ptr<arrow::ArrayData>;
using Columns = std::vector<std::unique_ptr<Column>>;

// Stands for the value of a key that an object lacks.
constexpr Token kMissing;

// Lists hand on their elements in runs of this many, which bounds all scratch space.
constexpr size_t kRun = 256;

// Where a column is, and what it means when a value does not fit there.
struct Place {
  Place Inner(std::string_view suffix, Type inner) const {
    return {column, path + std::string(suffix), std::move(inner), guessed, list_bytes};
  }

  arrow::Status Misfit(const Token& value) const {
    TextBuffer printed;
    Print(value, printed);
    const std::string remedy = "To keep it, use --columns " + column + ":json";
    if (value.kind == Token::kBrokenString && IsText(*type)) {
      return Refusal(path, printed.view(), "has half a surrogate pair, which is no character",
                     remedy);
    }
    const std::string reason = "does not fit the type " + type->ToString();
    if (!guessed) return Refusal(path, printed.view(), reason, "");
    return GuessMissed(Refusal(path, printed.view(), reason + ", which was guessed", "").message());
  }

  std::string column;
  std::string path;  // From the column's name on.
  Type type;
  bool guessed = true;
  int64_t list_bytes = 0;
};

arrow::Result<std::unique_ptr<Column>> MakeColumn(const Place& place);

class UnwantedColumn final : public Column {
 public:
  arrow::Status Append(Tokens values) override {
    length_ += std::ssize(values);
    return arrow::Status::OK();
  }
  void Truncate(int64_t length) override { length_ = length; }
  int64_t bytes() const override { return 0; }
  arrow::Result<Data> Finish() override {
    return arrow::NullArray(std::exchange(length_, 0)).data();
  }

 private:
  int64_t length_ = 0;
};

// Any type that is not nested.
class FlatColumn final : public Column {
 public:
  static arrow::Result<std::unique_ptr<Column>> Make(const Place& place) {
    const arrow::Type::type id = place.type->id();
    // Unlike in CSV, 1E5 is surely a number. But 1.0 was not written as an integer.
    const bool any_form = !place.guessed || id == arrow::Type::DOUBLE || arrow::is_decimal(id);
    ARROW_ASSIGN_OR_RAISE(
        auto parser,
        ColumnParser::Make(IsJson(*place.type) ? arrow::utf8() : place.type,
                           any_form ? ColumnParser::Forms::kAny : ColumnParser::Forms::kGuessable));
    return std::make_unique<FlatColumn>(place, std::move(parser));
  }

  FlatColumn(Place place, std::unique_ptr<ColumnParser> parser)
      : place_(std::move(place)), parser_(std::move(parser)) {
    const arrow::DataType& type = *place_.type;
    if (IsJson(type)) {
      printed_ = 0xff;
    } else if (!place_.guessed) {
      parsed_ = Token::kBoolean | Token::kNumber | Token::kString;
      printed_ = IsText(type) ? Token::kNested : 0;
    } else if (type.id() == arrow::Type::BOOL) {
      parsed_ = Token::kBoolean;
    } else {
      const bool numeric = arrow::is_numeric(type.id()) || arrow::is_decimal(type.id());
      parsed_ = numeric ? Token::kNumber : Token::kString;
    }
  }

  arrow::Status Append(Tokens values) override {
    texts_.resize(values.size());
    uint8_t kinds = 0;
    for (size_t i = 0; i < values.size(); ++i) {
      texts_[i] = values[i]->text();
      kinds |= values[i]->kind;
    }
    const size_t done = (kinds & ~parsed_) == 0 ? parser_->AppendPadded(texts_) : 0;
    for (const Token* value : values.subspan(done)) {
      if (!AppendOne(*value)) return place_.Misfit(*value);
    }
    return arrow::Status::OK();
  }

  void Truncate(int64_t length) override { parser_->Truncate(length); }
  int64_t bytes() const override { return parser_->bytes(); }

  arrow::Result<Data> Finish() override {
    ARROW_ASSIGN_OR_RAISE(const auto array, parser_->Finish());
    Data data = array->data();
    data->type = place_.type;
    return data;
  }

 private:
  bool AppendOne(const Token& value) {
    if (value.kind == Token::kNull) {
      parser_->AppendNull();
      return true;
    }
    if ((value.kind & printed_) != 0) {
      json_.clear();
      Print(value, json_);
      return parser_->Append(json_.view());
    }
    const bool stands_for_double = place_.type->id() == arrow::Type::DOUBLE &&
                                   value.kind == Token::kString && IsNotFinite(value.text());
    return ((value.kind & parsed_) != 0 || stands_for_double) && parser_->Append(value.text());
  }

  const Place place_;
  const std::unique_ptr<ColumnParser> parser_;
  uint8_t parsed_ = 0;   // The kinds whose text is the value.
  uint8_t printed_ = 0;  // The kinds whose JSON is.
  std::vector<std::string_view> texts_;
  TextBuffer json_;
};

// What structs, lists and maps share: NULLs of their own, and columns inside.
class NestedColumn : public Column {
 public:
  NestedColumn(Place place, Columns inner) : place_(std::move(place)), inner_(std::move(inner)) {}

  int64_t bytes() const override {
    int64_t sum = 0;
    for (const auto& column : inner_) sum += column->bytes();
    return sum;
  }

 protected:
  // Counts one more value. Returns false unless it is of the `kind` or null.
  bool Admit(const Token& value, Token::Kind kind) {
    if (value.kind == Token::kNull) nulls_.SetNull(length_);
    ++length_;
    return (value.kind & ~kind) == 0;
  }

  void TruncateTo(int64_t length, int64_t inner_length) {
    length_ = length;
    nulls_.Truncate(length);
    for (const auto& column : inner_) column->Truncate(inner_length);
  }

  arrow::Result<Data> FinishWithoutOffsets() {
    Data data = arrow::ArrayData::Make(place_.type, length_, {nullptr}, nulls_.count());
    ARROW_ASSIGN_OR_RAISE(data->buffers[0], nulls_.Finish(std::exchange(length_, 0)));
    for (const auto& column : inner_) {
      ARROW_ASSIGN_OR_RAISE(data->child_data.emplace_back(), column->Finish());
    }
    return data;
  }

  const Place place_;
  const Columns inner_;

 private:
  int64_t length_ = 0;
  text::NullMask nulls_;
};

class StructColumn final : public NestedColumn {
 public:
  // `table` is given for the rows themselves.
  StructColumn(Place place, Columns inner, const Table* table = nullptr)
      : NestedColumn(std::move(place), std::move(inner)), table_(table) {
    for (const auto& field : place_.type->fields()) keys_.Add(field->name());
  }

  arrow::Status Append(Tokens values) override {
    const size_t count = values.size();
    slots_.assign(count * inner_.size(), &kMissing);
    for (size_t i = 0; i < count; ++i) {
      const Token& object = *values[i];
      if (!Admit(object, Token::kObject)) return place_.Misfit(object);
      size_t likely = 0;
      for (const Token *key = object.first(), *end = object.next(); key != end;
           key = key[1].next()) {
        const size_t number = keys_.Find(key->text(), likely);
        if (number == inner_.size()) [[unlikely]] {
          ARROW_RETURN_NOT_OK(NewKey(object, key->text()));
          continue;
        }
        if (std::exchange(slots_[number * count + i], key + 1) != &kMissing) [[unlikely]] {
          return RepeatedKey(key->text());
        }
        likely = number + 1;
      }
    }
    for (size_t number = 0; number < inner_.size(); ++number) {
      ARROW_RETURN_NOT_OK(inner_[number]->Append(Tokens(slots_).subspan(number * count, count)));
    }
    return arrow::Status::OK();
  }

  void Truncate(int64_t length) override { TruncateTo(length, length); }
  arrow::Result<Data> Finish() override { return FinishWithoutOffsets(); }

 private:
  std::string Name(std::string_view key) const {
    return "the key " + Quote(key) + (table_ == nullptr ? " in " + Quote(place_.path) : "");
  }

  arrow::Status NewKey(const Token& object, std::string_view key) const {
    if (table_ != nullptr && !table_->Wants(key)) return arrow::Status::OK();
    return place_.guessed ? GuessMissed(Name(key) + " is not in the first rows")
                          : place_.Misfit(object);
  }

  arrow::Status RepeatedKey(std::string_view key) const {
    return arrow::Status::Invalid(
        Name(key), " occurs twice. Say which value counts with --duplicate-keys first or last");
  }

  const Table* const table_;
  KeyIndex keys_;
  std::vector<const Token*> slots_;  // The values of the first field, then of the second...
};

// Lists have one column inside. Maps have two, which take turns at the tokens of an object.
class ListColumn final : public NestedColumn {
 public:
  ListColumn(Place place, Columns inner) : NestedColumn(std::move(place), std::move(inner)) {
    offsets_.Append<int32_t>(0);
  }

  arrow::Status Append(Tokens values) override {
    const size_t width = inner_.size();
    const int64_t most_bytes = bytes() + place_.list_bytes;
    int32_t end = OffsetOf(offsets_.size() / 4 - 1);
    for (const Token* list : values) {
      if (!Admit(*list, width == 1 ? Token::kArray : Token::kObject)) return place_.Misfit(*list);
      for (const Token *token = list->first(), *last = list->next(); token != last; ++end) {
        for (size_t i = 0; i < width; ++i, token = token->next()) runs_[i].push_back(token);
        if (runs_[0].size() < kRun) continue;
        ARROW_RETURN_NOT_OK(Flush());
        if (bytes() > most_bytes) return TooLarge();
      }
      offsets_.Append(end);
    }
    return Flush();
  }

  void Truncate(int64_t length) override {
    for (auto& run : runs_) run.clear();
    TruncateTo(length, OffsetOf(length));
    offsets_.Truncate(4 * (length + 1));
  }

  int64_t bytes() const override { return NestedColumn::bytes() + offsets_.size(); }

  arrow::Result<Data> Finish() override {
    ARROW_ASSIGN_OR_RAISE(Data data, FinishWithoutOffsets());
    ARROW_ASSIGN_OR_RAISE(data->buffers.emplace_back(), offsets_.Finish());
    offsets_.Append<int32_t>(0);
    if (inner_.size() == 2) {
      data->child_data = {arrow::ArrayData::Make(data->type->field(0)->type(),
                                                 data->child_data[0]->length, {nullptr},
                                                 data->child_data, 0)};
    }
    return data;
  }

 private:
  int32_t OffsetOf(int64_t index) const {
    return reinterpret_cast<const int32_t*>(offsets_.data())[index];
  }

  arrow::Status Flush() {
    for (size_t i = 0; i < inner_.size(); ++i) {
      ARROW_RETURN_NOT_OK(inner_[i]->Append(runs_[i]));
      runs_[i].clear();
    }
    return arrow::Status::OK();
  }

  // Three bytes, "{},", take a place in each field of a struct.
  arrow::Status TooLarge() const {
    return arrow::Status::Invalid("the list ", Quote(place_.path), " takes more than ",
                                  place_.list_bytes, " bytes. Keep it as text with --columns ",
                                  place_.column, ":json, or raise --max-row-bytes");
  }

  text::GrowingBuffer offsets_;
  std::array<std::vector<const Token*>, 2> runs_;
};

arrow::Result<std::unique_ptr<Column>> MakeColumn(const Place& place) {
  const arrow::Type::type id = place.type->id();
  if (id != arrow::Type::STRUCT && id != arrow::Type::LIST && id != arrow::Type::MAP) {
    return FlatColumn::Make(place);
  }
  Columns inner;
  const Type& parent = id == arrow::Type::MAP ? place.type->field(0)->type() : place.type;
  for (const auto& field : parent->fields()) {
    const std::string suffix = id == arrow::Type::LIST ? "[]" : "." + field->name();
    ARROW_ASSIGN_OR_RAISE(inner.emplace_back(), MakeColumn(place.Inner(suffix, field->type())));
  }
  if (id == arrow::Type::STRUCT) return std::make_unique<StructColumn>(place, std::move(inner));
  return std::make_unique<ListColumn>(place, std::move(inner));
}

arrow::Result<std::unique_ptr<Column>> MakeColumn(const Member& member, const Table& table,
                                                  int64_t list_bytes) {
  if (member.role == Member::Role::kUnwanted) return std::make_unique<UnwantedColumn>();
  const Place place{member.name, member.name, member.type, member.role != Member::Role::kDeclared,
                    list_bytes};
  if (member.role != Member::Role::kSpread) return MakeColumn(place);
  Columns inner;
  for (const Member& each : member.members) {
    ARROW_ASSIGN_OR_RAISE(inner.emplace_back(), MakeColumn(each, table, list_bytes));
  }
  return std::make_unique<StructColumn>(place, std::move(inner),
                                        &member == &table.row ? &table : nullptr);
}

}  // namespace

arrow::Result<std::unique_ptr<Column>> Column::OfRows(const Table& table, int64_t list_bytes) {
  return MakeColumn(table.row, table, list_bytes);
}

}  // namespace bowshot::json
