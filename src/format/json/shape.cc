#include "format/json/shape.h"

#include <algorithm>
#include <utility>

#include <arrow/type.h>

#include "core/strings.h"
#include "core/types.h"
#include "format/json/json_limits.h"

namespace bowshot::json {
namespace {

constexpr std::string_view kMixed = "its values are of several kinds";
constexpr std::string_view kTooManyKeys = "its objects have too many different keys";
constexpr std::string_view kTooDeep = "it is nested too deeply for a struct or a list";

}  // namespace

void Shape::Observe(const Token& value) {
  const auto kind = value.kind == Token::kBrokenString ? Token::kString : value.kind;
  if (!AddKinds(kind)) return;
  if (kind == Token::kNumber) numbers_.ObserveNumber(value.text());
  if (kind == Token::kString) ObserveString(value.text());
  if (kind == Token::kArray) ObserveArray(value);
  if (kind == Token::kObject) ObserveObject(value);
}

void Shape::ObserveString(std::string_view text) {
  has_other_strings_ = has_other_strings_ || !IsNotFinite(text);
  strings_.ObserveString(text);
}

void Shape::ObserveArray(const Token& array) {
  Update(0, [&](Shape& elements) {
    for (const Token* element = array.first(); element != array.next(); element = element->next()) {
      elements.Observe(*element);
    }
  });
}

void Shape::ObserveObject(const Token& object) {
  objects_ += object.size > 0 ? 1 : 0;
  size_t likely = 0;
  for (const Token* key = object.first(); key != object.next(); key = key[1].next()) {
    ++members_;
    const size_t number = Member(key->text(), likely);
    if (!Update(number, [&](Shape& member) { member.Observe(key[1]); })) return;
    likely = number + 1;
  }
}

void Shape::Merge(Shape&& later) {
  if (!later.given_up_.empty() && given_up_.empty()) GiveUp(later.given_up_);
  if (!AddKinds(later.kinds_)) return;
  numbers_.Merge(later.numbers_);
  strings_.Merge(later.strings_);
  has_other_strings_ |= later.has_other_strings_;
  objects_ += later.objects_;
  members_ += later.members_;
  for (size_t i = 0; i < later.inner_.size(); ++i) {
    const size_t number = kinds_ == Token::kArray ? 0 : Member(later.keys_[i], i);
    if (!Update(number, [&](Shape& inner) { inner.Merge(std::move(later.inner_[i])); })) return;
  }
}

bool Shape::AddKinds(uint8_t kinds) {
  if (!given_up_.empty()) return false;
  if ((kinds_ | kinds) == kinds_) return true;
  kinds_ |= kinds;
  if ((kinds_ & Token::kNested) == 0) return true;
  if (kinds_ != Token::kArray && kinds_ != Token::kObject) {
    GiveUp(kMixed);
  } else if (depth_ > kMaxTypeDepth) {
    GiveUp(kTooDeep);
  } else if (kinds_ == Token::kArray) {
    inner_.emplace_back(depth_ + 1);
  }
  return given_up_.empty();
}

void Shape::GiveUp(std::string_view reason) {
  *this = Shape(depth_);
  given_up_ = reason;
}

template <typename Change>
bool Shape::Update(size_t number, Change change) {
  Shape& inner = inner_[number];
  fields_ -= inner.fields_;
  change(inner);
  fields_ += inner.fields_;
  if (depth_ == 0) return !IsTooWide();
  if (fields_ > kMaxStructFields) Shed();
  return given_up_.empty();
}

// Gives up the innermost shape that has most of the fields, so that its neighbours stay typed.
void Shape::Shed() {
  Shape& largest = *std::ranges::max_element(inner_, {}, &Shape::fields_);
  if (largest.fields_ * 2 <= fields_) return GiveUp(kTooManyKeys);
  fields_ -= largest.fields_;
  largest.Shed();
  fields_ += largest.fields_;
}

size_t Shape::Member(std::string_view key, size_t likely) {
  const size_t number = keys_.Find(key, likely);
  if (number == keys_.size()) {
    keys_.Add(key);
    inner_.emplace_back(depth_ + 1);
    ++fields_;
  }
  return number;
}

bool Shape::IsTooWide() const { return keys_.size() > kMaxColumns || fields_ > kMaxFields; }

arrow::Status Shape::CheckWidth() const {
  if (!IsTooWide()) return arrow::Status::OK();
  return arrow::Status::Invalid("the rows have more different keys than the limit of ", kMaxColumns,
                                " columns and ", kMaxFields, " nested fields");
}

bool Shape::IsStruct() const {
  const auto keys = static_cast<int64_t>(keys_.size());
  return keys > 0 && (keys <= kManyKeys || members_ * kSparseness >= objects_ * keys);
}

std::shared_ptr<arrow::DataType> Shape::Type(const std::string& name,
                                             std::vector<std::string>& notes) const {
  if (kinds_ == Token::kArray) return arrow::list(inner_[0].Type(name + "[]", notes));
  if (IsStruct()) {
    arrow::FieldVector fields;
    for (size_t i = 0; i < inner_.size(); ++i) {
      const std::string key(keys_[i]);
      fields.push_back(arrow::field(key, inner_[i].Type(Join({{name, key}}, "."), notes)));
    }
    return arrow::struct_(fields);
  }
  std::string reason(given_up_);
  if (kinds_ == Token::kObject) {
    if (inner_.empty()) return JsonType();  // Parquet has no struct without fields.
    reason = kTooManyKeys;
  }
  auto type = reason.empty() ? ScalarType(reason) : nullptr;
  if (!type) notes.push_back(Quote(name) + " is read as JSON text, since " + reason);
  return type ? type : JsonType();
}

std::shared_ptr<arrow::DataType> Shape::ScalarType(std::string& reason) const {
  if (kinds_ == Token::kNull) return arrow::null();
  if (kinds_ == Token::kBoolean) return arrow::boolean();
  if (kinds_ == Token::kString) return strings_.type();
  reason = kMixed;
  if ((kinds_ & Token::kBoolean) != 0 || has_other_strings_) return nullptr;

  TypeGuess numbers = numbers_;
  if (kinds_ != Token::kNumber) numbers.ObserveNumber("NaN");
  // Where all is NaN, TypeGuess suspects a word. Here it is known to be a number.
  if (IsText(*numbers.type())) numbers.ObserveNumber("0");
  reason = "no type holds all the digits of its numbers";
  return IsText(*numbers.type()) ? nullptr : numbers.type();
}

}  // namespace bowshot::json
