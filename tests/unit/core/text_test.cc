#include <charconv>
#include <chrono>
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include <arrow/api.h>

#include "core/text/calendar.h"
#include "core/text/column_parser.h"
#include "core/text/column_printer.h"
#include "core/text/convert.h"
#include "core/text/guess.h"
#include "core/types.h"
#include "testing.h"

namespace bowshot {
namespace {

using Type = std::shared_ptr<arrow::DataType>;
using Forms = ColumnParser::Forms;
using enum arrow::TimeUnit::type;

std::string Printed(const arrow::Array& values, ColumnPrinter::Notation notation) {
  const auto printer = Must(ColumnPrinter::Make(values, notation));
  TextBuffer out;
  for (int64_t row = 0; row < values.length(); ++row) {
    if (row > 0) out.Append(' ');
    printer->Print(row, out);
  }
  return std::string(out.view());
}

// Returns the text as it prints after parsing, or "refused". The shortcuts must agree.
std::string Reprinted(const std::string& text, const Type& type, Forms forms = Forms::kAny) {
  const auto parser = Must(ColumnParser::Make(type, forms));
  const std::string padded = text + std::string(ColumnParser::kPadding, '7');
  const std::string_view view(padded.data(), text.size());
  const bool fits = parser->Append(text);
  EXPECT_EQ(parser->AppendPadded({&view, 1}), fits) << text << " as " << *type;
  const auto values = Must(parser->Finish());
  if (values->length() < 2) return "refused";
  const std::string printed = Printed(*values->Slice(0, 1), ColumnPrinter::Notation::kText);
  EXPECT_EQ(Printed(*values->Slice(1), ColumnPrinter::Notation::kText), printed) << text;
  return printed;
}

TEST(Text, ParsesExactlyOrNotAtAll) {
  struct Case {
    Type type;
    std::vector<std::pair<std::string, std::string>> changed;
    std::vector<std::string> kept;
    std::vector<std::string> refused;
  };
  const std::string nines(76, '9');
  const Case cases[] = {
      {arrow::int64(),
       {{"5.0", "5"}, {"+007", "7"}, {"1.5e3", "1500"}, {"-0", "0"}, {"0e999999999", "0"}},
       {"0", "99999999", "100000000", "-9223372036854775808", "9223372036854775807"},
       {"", "-", "5.1", "9223372036854775808", " 1", "1 ", "1e", "0x1", "1e19", "--1"}},
      {arrow::uint64(), {}, {"18446744073709551615"}, {"18446744073709551616", "-1"}},
      {arrow::int8(), {}, {"-128", "127"}, {"128", "-129"}},
      {arrow::decimal128(3, 1),
       {{"1.50", "1.5"}, {".5", "0.5"}, {"7", "7.0"}, {"155e-1", "15.5"}},
       {"-0.1", "99.9"},
       {"1.55", "100", "-100.0", ".", "NaN", "1,5"}},
      {arrow::decimal128(9, 2),
       {{"01.50", "1.50"}, {"12345", "12345.00"}},
       {"0.04", "30444.62"},
       {"1/.00", "1-50", "1.5:", "1é00"}},
      {arrow::decimal128(3, -2), {}, {"12300", "0"}, {"12310", "123000"}},
      {arrow::decimal128(2, 9), {}, {"0.000000012"}, {"0.00000012"}},
      {arrow::decimal128(38, 2), {}, {"-" + nines.substr(40) + ".99"}, {nines.substr(39)}},
      {arrow::decimal256(76, 76), {}, {"-0." + nines}, {"1", "0.0" + nines}},
      {arrow::float64(),
       {{"5", "5.0"}, {"nan", "NaN"}, {"-inf", "-Infinity"}, {"1E5", "100000.0"}},
       {"0.1", "-0.0", "0.30000000000000004", "1e+21", "5e-324", "1.7976931348623157e+308"},
       {"", "9007199254740993", "0.10000000000000001", "1e400", "1e-400", "4e-324", "nan(1)"}},
      {arrow::float32(), {}, {"0.1", "16777215.0"}, {"16777217", "0.123456789"}},
      {arrow::boolean(),
       {{"T", "true"}, {"No", "false"}, {"1", "true"}},
       {"false"},
       {"", "2", "tru"}},
      {arrow::date32(),
       {{"2024-01-02 00:00:00", "2024-01-02"}, {"+12345-01-01", "12345-01-01"}},
       {"2024-02-29", "0000-01-01", "-0043-03-15", "5881580-07-11"},
       {"2023-02-29", "1900-02-29", "2024-13-01", "2024-00-10", "2024-1-2", "2024-01-02 00:00:01",
        "5881580-07-12", "2024/01/02"}},
      {arrow::time64(MICRO),
       {{"8:30", "08:30:00"}, {"08:30:00.5000000000", "08:30:00.500"}},
       {"23:59:59.999999"},
       {"24:00:00", "10:60:00", "10:00:60", "10:00:00.0000001", "10:00:00.", "10:00:00Z"}},
      {arrow::timestamp(MICRO),
       {{"2024-01-02T03:04", "2024-01-02 03:04:00"}, {"2024-01-02", "2024-01-02 00:00:00"}},
       {"1969-12-31 23:59:59.999999", "2400-02-29 00:00:00.000001", "294247-01-10 04:00:54.775807"},
       {"2024-01-02 03:04:05Z", "2024-01-02 03:04:05+01:00", "2024-01-02 24:00:00",
        "294247-01-10 04:00:54.775808", "2024-01-02 03:04:05.0000001"}},
      {arrow::timestamp(NANO, "UTC"),
       {{"2023-03-01T12:00:00+05:30", "2023-03-01 06:30:00+00:00"},
        {"2023-03-01 23:00:00-0130", "2023-03-02 00:30:00+00:00"},
        {"2023-03-01 12:00:00 UTC", "2023-03-01 12:00:00+00:00"}},
       {"1677-09-21 00:12:43.145224192+00:00"},
       {"1500-06-01 00:00:00Z", "2023-03-01 12:00:00+5", "2023-03-01 12:00:00 CET"}},
      {arrow::duration(MILLI),
       {{"P1DT1S", "24:00:01"}},
       {"-30:15:00", "-00:00:00.001", "838:59:59"},
       {"P1M"}},
      {arrow::month_day_nano_interval(),
       {{"1 year 2 mons -3 days +04:05:06.5", "P1Y2M-3DT4H5M6.500S"}, {"-P1W", "P-7D"}},
       {"PT0S", "PT-0.000000001S", "P-178956970Y-8M-2147483648DT-2562047H-47M-16.854775808S"},
       {"", "P", "PT", "P1", "P2147483648D", "1 day "}},
      {UuidType(),
       {{"00112233445566778899AABBCCDDEEFF", "00112233-4455-6677-8899-aabbccddeeff"}},
       {},
       {"00112233-4455-6677-8899-aabbccddeefg", "001122334-455-6677-8899-aabbccddeeff"}},
      {arrow::binary(), {{"0xAB", "\\xab"}}, {"\\x", "\\x00ff5c0a"}, {"cafe", "\\x0", ""}},
      {JsonType(), {}, {"{\"a\": [1, " + nines + "]}", "null"}, {"", "{", "1 2", "nope"}},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.type->ToString());
    for (const auto& [text, printed] : c.changed) EXPECT_EQ(Reprinted(text, c.type), printed);
    for (const std::string& text : c.kept) EXPECT_EQ(Reprinted(text, c.type), text);
    for (const std::string& text : c.refused) EXPECT_EQ(Reprinted(text, c.type), "refused") << text;
  }
}

TEST(Text, CalendarAgreesWithChrono) {
  for (int days = -800'000; days < 800'000; days += 13) {
    const std::chrono::year_month_day known{std::chrono::sys_days(std::chrono::days(days))};
    const text::CivilDate date = text::DateOf(days);
    ASSERT_TRUE(date.year == int{known.year()} && date.month == unsigned{known.month()} &&
                date.day == unsigned{known.day()} && text::DaysOf(date) == days)
        << days;
    if (days < -30'000 || days > 50'000) continue;
    char printed[40];
    std::snprintf(printed, sizeof printed, "%d-%02u-%02u", int{known.year()}, date.month, date.day);
    ASSERT_EQ(Reprinted(printed, arrow::date32()), printed);
  }
}

TEST(Text, RandomValuesSurviveTheRoundTrip) {
  std::mt19937_64 random(1);
  std::vector<int64_t> words = {INT64_MIN, INT64_MAX};
  while (words.size() < 4000) words.push_back(static_cast<int64_t>(random()) >> random() % 64);
  for (const Type& type :
       {arrow::int32(), arrow::int64(), arrow::uint64(), arrow::float32(), arrow::float64(),
        arrow::date32(), arrow::timestamp(SECOND), arrow::timestamp(NANO, "UTC"),
        arrow::duration(MICRO), arrow::month_day_nano_interval(), arrow::day_time_interval(),
        UuidType()}) {
    const auto values =
        arrow::MakeArray(arrow::ArrayData::Make(type, 2000, {nullptr, arrow::Buffer::Wrap(words)}));
    const auto texts = Must(FormatValues(*values));
    const auto back = Must(ParseValues(static_cast<const arrow::StringArray&>(*texts), type));
    EXPECT_TRUE(back->Equals(values, arrow::EqualOptions().nans_equal(true)))
        << values->Diff(*back);
  }
  for (const int64_t word : words) {
    const int scale = static_cast<int>(random() % 22);
    const std::string text =
        Printed(*Must(arrow::MakeArrayFromScalar(
                    arrow::Decimal128Scalar(word, arrow::decimal128(38, scale)), 1)),
                ColumnPrinter::Notation::kText);
    ASSERT_EQ(Must(Must(arrow::Decimal128::FromString(text + "e" + std::to_string(scale)))
                       .ToInteger<int64_t>()),
              word);
    ASSERT_EQ(Reprinted(text, arrow::decimal128(38, scale)), text);
  }
}

TEST(Text, OnlyTheShortestFormOfADoubleIsTaken) {
  std::mt19937_64 random(6);
  for (int round = 0; round < 5000; ++round) {
    const double value =
        std::ldexp(static_cast<double>(random() >> 11), -static_cast<int>(random() % 66));
    char digits[100];
    std::string text(digits,
                     std::to_chars(digits, std::end(digits), value, std::chars_format::fixed).ptr);
    ASSERT_NE(Reprinted(text, arrow::float64()), "refused") << text;
    for (const std::string& near :
         {text + "0", text + "1", text.substr(0, text.size() - 1) + "4"}) {
      Reprinted(near, arrow::float64());
    }
  }
}

TEST(Text, NestedValuesPrintAsJson) {
  const Type type = arrow::struct_({{"a\"", arrow::list(arrow::float64())},
                                    {"m", arrow::map(arrow::int32(), arrow::binary())},
                                    {"s", arrow::utf8()},
                                    {"t", arrow::timestamp(MILLI, "UTC")}});
  const auto values = ArrayOf(type, R"([[[], [], "", 0], null,
      [[1.5, null, NaN], [[7, "A"]], "a long text \u0000 with \"\\\n é", 1]])");
  EXPECT_EQ(Printed(*values->Slice(1), ColumnPrinter::Notation::kJson),
            R"(null {"a\"":[1.5,null,"NaN"],"m":{"7":"\\x41"},)"
            R"("s":"a long text \u0000 with \"\\\n é","t":"1970-01-01T00:00:00.001Z"})");
}

TEST(Text, ParserTakesValuesBack) {
  const auto parser = Must(ColumnParser::Make(arrow::utf8()));
  parser->Append("a");
  parser->AppendNull();
  parser->Append("b");
  parser->Truncate(1);
  parser->Append("c");
  parser->AppendNull();
  EXPECT_TRUE(Must(parser->Finish())->Equals(ArrayOf(arrow::utf8(), R"(["a", "c", null])")));
}

Type Guessed(const std::vector<std::string>& texts) {
  TypeGuess guess;
  for (const std::string& text : texts) guess.Observe(text);
  return guess.type();
}

TEST(TypeGuess, KeepsEveryDigit) {
  const std::pair<std::vector<std::string>, Type> cases[] = {
      {{}, arrow::null()},
      {{"1", "-9223372036854775808"}, arrow::int64()},
      {{"9223372036854775808"}, arrow::decimal128(38, 0)},
      {{"1", "2.75"}, arrow::decimal128(18, 2)},
      {{"0." + std::string(50, '3')}, arrow::decimal256(76, 50)},
      {{std::string(80, '9')}, arrow::utf8()},
      {{"0.5", "0.30000000000000004"}, arrow::float64()},
      {{"1.5", "NaN"}, arrow::float64()},
      {{"1e-07", "9007199254740993"}, arrow::decimal128(38, 7)},
      {{"NaN", "9007199254740993"}, arrow::utf8()},
      {{"1700", "0042"}, arrow::utf8()},
      {{"+4930123"}, arrow::utf8()},
      {{"12E3"}, arrow::utf8()},
      {{"TRUE", "false"}, arrow::boolean()},
      {{"t", "f"}, arrow::utf8()},
      {{"true", "1"}, arrow::utf8()},
      {{"10:30"}, arrow::utf8()},
      {{"2024-01-02", "2024-01-02T03:04:05"}, arrow::timestamp(MICRO)},
      {{"2024-01-02T03:04:05.123456789Z"}, arrow::timestamp(NANO, "UTC")},
      {{"2024-01-02T03:04:05.123456789", "9999-12-31"}, arrow::utf8()},
      {{"2024-01-02T03:04:05Z", "2024-01-02T03:04:05"}, arrow::utf8()},
  };
  for (const auto& [texts, type] : cases) {
    EXPECT_EQ(Guessed(texts)->ToString(), type->ToString()) << testing::PrintToString(texts);
  }
}

// The engine starts over only once, so a guess must hold all that it has seen.
TEST(TypeGuess, HoldsWhatItSawInAnyOrder) {
  const std::vector<std::string> seeds[] = {
      {"0", "-12", "1.5", "0.001", "123456789.25", "1.5e-7", "1e+30", "9007199254740993", "inf",
       "0.30000000000000004", "99999999999999999999", "1234567890123456"},
      {"2024-02-29", "1999-12-31 23:59:59", "2024-01-02T03:04:05.123456", "2300-01-01",
       "2024-01-02 03:04:05.123456789"},
      {"2024-01-02 03:04:05Z", "2024-01-02 03:04:05.25+00:00", "2024-01-02 03:04:05+00"}};
  std::mt19937 random(2);
  for (int round = 0; round < 6000; ++round) {
    const auto& pool = seeds[round % 3];
    std::vector<std::string> texts(1 + random() % 3);
    TypeGuess halves[2];
    for (std::string& text : texts) {
      text = pool[random() % pool.size()];
      if (random() % 3 == 0) text[random() % text.size()] = "0139.-e:+ "[random() % 10];
      const std::string padded = text + std::string(ColumnParser::kPadding, '7');
      halves[random() % 4 == 0].ObservePadded({{std::string_view(padded.data(), text.size())}});
    }
    halves[1].Merge(halves[0]);
    const Type type = Guessed(texts);
    ASSERT_EQ(halves[1].type()->ToString(), type->ToString()) << testing::PrintToString(texts);
    for (const std::string& text : texts) {
      ASSERT_NE(Reprinted(text, type, Forms::kGuessable), "refused") << text << " as " << *type;
      Reprinted(text, Guessed({pool[1]}), Forms::kGuessable);
      Reprinted(text, Guessed({pool[2]}), Forms::kGuessable);
    }
  }
}

}  // namespace
}  // namespace bowshot
