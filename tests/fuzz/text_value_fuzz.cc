// For every flat type: the shortcuts read what the full parser reads, a value prints as text that
// reads back as itself, and a text fits the type that is guessed from it.

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/array.h>
#include <arrow/compare.h>
#include <arrow/type.h>

#include "core/text/column_parser.h"
#include "core/text/convert.h"
#include "core/text/guess.h"
#include "core/text/validate.h"
#include "core/types.h"
#include "fuzzing.h"

namespace bowshot {
namespace {

using Forms = ColumnParser::Forms;
using Type = std::shared_ptr<arrow::DataType>;
using Unit = arrow::TimeUnit;

std::vector<Type> FlatTypes() {
  return {arrow::boolean(),
          arrow::int8(),
          arrow::int64(),
          arrow::uint64(),
          arrow::float32(),
          arrow::float64(),
          arrow::decimal128(18, 2),
          arrow::decimal128(38, 30),
          arrow::decimal256(76, 8),
          arrow::date32(),
          arrow::time32(Unit::MILLI),
          arrow::time64(Unit::NANO),
          arrow::timestamp(Unit::SECOND),
          arrow::timestamp(Unit::MICRO),
          arrow::timestamp(Unit::MICRO, "UTC"),
          arrow::timestamp(Unit::NANO, "UTC"),
          arrow::duration(Unit::MICRO),
          arrow::month_interval(),
          arrow::day_time_interval(),
          arrow::month_day_nano_interval(),
          arrow::binary(),
          UuidType()};
}

bool Same(const arrow::Array& a, const arrow::Array& b) {
  return a.Equals(b, arrow::EqualOptions::Defaults().nans_equal(true));
}

// Returns an array of the value, or an empty one.
std::shared_ptr<arrow::Array> Parse(std::string_view text, const Type& type, Forms forms) {
  const auto parser = Require(ColumnParser::Make(type, forms));
  parser->Append(text);
  auto value = Require(parser->Finish());

  // Digits are the padding most likely to be taken for a part of the text.
  const std::string padded = std::string(text) + std::string(ColumnParser::kPadding, '7');
  const std::string_view texts[] = {{padded.data(), text.size()}};
  parser->AppendPadded(texts);
  Require(Same(*value, *Require(parser->Finish())),
          "a shortcut reads the same " + type->ToString());
  return value;
}

void RequireRoundTrip(const arrow::Array& value) {
  if (value.length() == 0) return;
  Require(value.ValidateFull());
  const auto printed = std::static_pointer_cast<arrow::StringArray>(Require(FormatValues(value)));
  Require(Same(value, *Require(ParseValues(*printed, value.type()))),
          printed->GetString(0) + " reads back as the same " + value.type()->ToString());
}

}  // namespace

void Fuzz(std::string_view input) {
  static const std::vector<Type> types = FlatTypes();
  if (text::FindInvalidUtf8(input)) return;
  for (const Type& type : types) RequireRoundTrip(*Parse(input, type, Forms::kAny));

  // The lines are the values of one column.
  std::vector<std::string_view> texts;
  for (size_t begin = 0; begin < input.size(); begin += texts.back().size() + 1) {
    texts.push_back(input.substr(begin, input.find('\n', begin) - begin));
  }
  TypeGuess guess;
  for (const std::string_view text : texts) guess.Observe(text);
  for (const std::string_view text : texts) {
    Require(Parse(text, guess.type(), Forms::kGuessable)->length() == 1, "a value fits its guess");
  }
}

}  // namespace bowshot
