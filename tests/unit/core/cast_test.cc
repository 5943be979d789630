#include "core/cast.h"

#include <arrow/api.h>

#include "core/types.h"
#include "testing.h"

namespace bowshot {
namespace {

using arrow::TimeUnit;
using testing::HasSubstr;
using TypePtr = std::shared_ptr<arrow::DataType>;

struct Case {
  TypePtr from;
  std::string values;
  TypePtr to;
  std::string expected;  // The values as JSON, or the value that the refusal names.
};

TypePtr Struct(const std::string& name, const TypePtr& type) {
  return arrow::struct_({arrow::field(name, type)});
}

TEST(CastExactly, KeepsValuesThatFit) {
  const Case cases[] = {
      {arrow::int64(), "[5, null, -999999]", arrow::decimal128(8, 2),
       R"(["5.00", null, "-999999.00"])"},
      {arrow::uint64(), "[18446744073709551615]", arrow::decimal128(20, 0),
       R"(["18446744073709551615"])"},
      {arrow::decimal128(5, 2), R"(["7.00"])", arrow::int8(), "[7]"},
      {arrow::decimal128(5, 2), R"(["0.10"])", arrow::float64(), "[0.1]"},
      {arrow::float64(), "[0.1, 1e5]", arrow::decimal256(40, 1), R"(["0.1", "100000.0"])"},
      {arrow::float64(), "[0.1, NaN, -Inf]", arrow::float32(), "[0.1, NaN, -Inf]"},
      {arrow::int64(), "[0, 1]", arrow::boolean(), "[false, true]"},
      {arrow::boolean(), "[true]", arrow::decimal128(1, 0), R"(["1"])"},
      {arrow::utf8(), R"(["12", null])", arrow::int16(), "[12, null]"},
      {arrow::decimal128(5, 2), R"(["1.50"])", arrow::large_utf8(), R"(["1.50"])"},
      {arrow::utf8_view(), R"(["a", null])", arrow::binary(), R"(["a", null])"},
      {arrow::date32(), "[-1]", arrow::timestamp(TimeUnit::MILLI), "[-86400000]"},
      {arrow::timestamp(TimeUnit::SECOND, "Asia/Tokyo"), "[86400]", arrow::date32(), "[1]"},
      {arrow::timestamp(TimeUnit::NANO), "[-1000]", arrow::timestamp(TimeUnit::MICRO, "UTC"),
       "[-1]"},
      {arrow::duration(TimeUnit::MILLI), "[2000]", arrow::time32(TimeUnit::SECOND), "[2]"},
      {arrow::duration(TimeUnit::MICRO), "[-3, null]", arrow::month_day_nano_interval(),
       "[[0, 0, -3000], null]"},
      {arrow::null(), "[null]", arrow::list(arrow::int8()), "[null]"},
      {arrow::large_list(arrow::int8()), "[[1], null, [], [2, null]]", arrow::list(arrow::int64()),
       "[[1], null, [], [2, null]]"},
      {arrow::fixed_size_list(arrow::int8(), 1), "[null, [2]]", arrow::large_list(arrow::int16()),
       "[null, [2]]"},
      {arrow::map(arrow::utf8(), arrow::int8()), R"([[["k", 1]], null])",
       arrow::map(arrow::utf8(), arrow::int64()), R"([[["k", 1]], null])"},
      {Struct("b", arrow::int8()), R"([{"b": 1}, null])",
       arrow::struct_({arrow::field("a", arrow::utf8()), arrow::field("b", arrow::int64())}),
       R"([{"a": null, "b": 1}, null])"},
      {arrow::list(arrow::utf8()), R"([["a"], null])", arrow::utf8(), R"(["[\"a\"]", null])"},
      {arrow::dictionary(arrow::int8(), arrow::utf8()), R"(["7", null, "7"])", arrow::int32(),
       "[7, null, 7]"},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.from->ToString() + " to " + c.to->ToString());
    const auto values = ArrayOf(c.from, c.values);
    const auto expected = ArrayOf(c.to, c.expected);
    for (const int offset : {0, 1}) {
      const auto cast = Must(CastExactly(values->Slice(offset), c.to, "v"));
      Must(cast->ValidateFull());
      EXPECT_TRUE(cast->Equals(expected->Slice(offset), arrow::EqualOptions().nans_equal(true)))
          << cast->ToString();
    }
  }
}

TEST(CastExactly, NamesTheFirstValueThatWouldChange) {
  const Case cases[] = {
      {arrow::int64(), "[1, 300, 400]", arrow::int8(), "300"},
      {arrow::uint64(), "[18446744073709551615]", arrow::int64(), "18446744073709551615"},
      {arrow::int64(), "[9007199254740993]", arrow::float64(), "9007199254740993"},
      {arrow::int64(), "[1000000]", arrow::decimal128(8, 2), "1000000"},
      {arrow::int64(), "[1, 7]", arrow::boolean(), "7"},
      {arrow::int64(), "[7]", arrow::date32(), "7"},
      {arrow::decimal128(5, 2), R"(["1.50", "1.55"])", arrow::decimal128(5, 1), "1.55"},
      {arrow::decimal128(38, 0), R"(["99999999999999999999999999999999999999"])",
       arrow::decimal128(38, 2), "99999999999999999999999999999999999999"},
      {arrow::decimal128(20, 19), R"(["0.1234567890123456789"])", arrow::float64(),
       "0.1234567890123456789"},
      {arrow::float64(), "[NaN]", arrow::decimal128(5, 1), "NaN"},
      {arrow::float64(), "[2.5]", arrow::int32(), "2.5"},
      {arrow::float64(), "[0.123456789]", arrow::float32(), "0.123456789"},
      {arrow::utf8(), R"(["1", "oops"])", arrow::int32(), "'oops'"},
      {arrow::utf8(), R"(["{"])", JsonType(), "'{'"},
      {arrow::timestamp(TimeUnit::SECOND), "[1]", arrow::date32(), "1970-01-01 00:00:01"},
      {arrow::date32(), "[2932896]", arrow::timestamp(TimeUnit::NANO), "9999-12-31"},
      {arrow::duration(TimeUnit::SECOND), "[-60]", arrow::time64(TimeUnit::MICRO), "-00:01:00"},
      {arrow::month_day_nano_interval(), "[[1, 0, 0]]", arrow::duration(TimeUnit::NANO), "P1M"},
      {arrow::list(arrow::int32()), "[[1], [2, 300]]", arrow::list(arrow::int8()), "[2,300]"},
      {Struct("a", arrow::int8()), R"([{"a": 1}])", Struct("b", arrow::int8()), R"({"a":1})"},
  };
  for (const Case& c : cases) {
    EXPECT_THAT(ErrorOf(CastExactly(ArrayOf(c.from, c.values), c.to, "v")),
                HasSubstr("column \"v\": value " + c.expected + " "))
        << c.from->ToString() << " to " << c.to->ToString();
  }
}

TEST(CastExactly, TakesJsonWithNumbersOfAnySize) {
  const auto as_json = [](const std::string& text) {
    return CastExactly(arrow::StringScalar(text), JsonType(), "v").ok();
  };
  for (const char* text :
       {R"({"n":18446744073809551232,"s":"\"01"})", "[1e999,true,false]", "-1.5E+400"})
    EXPECT_TRUE(as_json(text)) << text;
  for (const char* text : {"[1e999,01]", "[1e999,1.]", "[1e999,-]", "[1e999,1e]", "[1e999 1]"})
    EXPECT_FALSE(as_json(text)) << text;
}

TEST(CastExactly, RefusesNullInARequiredColumn) {
  const auto batch = arrow::RecordBatch::Make(arrow::schema({arrow::field("v", arrow::int8())}), 2,
                                              {ArrayOf(arrow::int8(), "[1, null]")});
  const auto required = arrow::schema({arrow::field("v", arrow::int8(), false)});
  EXPECT_THAT(ErrorOf(CastExactly(batch, required)), HasSubstr("column \"v\": value NULL"));
  EXPECT_TRUE(CastExactly(batch->Slice(0, 1), required).ok());
}

TEST(Widen, GivesATypeThatHoldsTheExtremesOfBoth) {
  const std::pair<TypePtr, std::string> extremes[] = {
      {arrow::int8(), "[-128, 127]"},
      {arrow::uint8(), "[255]"},
      {arrow::int32(), "[-2147483648, 2147483647]"},
      {arrow::uint32(), "[4294967295]"},
      {arrow::int64(), "[-9223372036854775808, 9223372036854775807]"},
      {arrow::uint64(), "[18446744073709551615]"},
      {arrow::float32(), "[3.4e38, 0.1]"},
      {arrow::float64(), "[1.7e308]"},
      {arrow::decimal128(5, 4), R"(["-9.9999"])"},
      {arrow::decimal128(38, 0), R"(["99999999999999999999999999999999999999"])"},
      {arrow::date32(), "[2932896]"},
      {arrow::timestamp(TimeUnit::MICRO), "[1]"},
      {arrow::timestamp(TimeUnit::MILLI, "UTC"), "[1]"},
      {arrow::list(arrow::int8()), "[[-128]]"},
      {arrow::large_list(arrow::uint8()), "[[255]]"},
      {Struct("a", arrow::int8()), "[[1]]"},
      {Struct("b", arrow::utf8()), R"([["x"]])"},
  };
  int widened = 0;
  for (const auto& [a, values] : extremes) {
    for (const auto& [b, unused] : extremes) {
      const TypePtr wide = Widen(a, b);
      ASSERT_EQ(wide == nullptr, Widen(b, a) == nullptr);
      if (!wide) continue;
      ++widened;
      EXPECT_EQ(ErrorOf(CastExactly(ArrayOf(a, values), wide, "v")), "") << wide->ToString();
    }
  }
  EXPECT_EQ(widened, 97);
  EXPECT_EQ(Widen(arrow::int64(), arrow::float64()), nullptr);
  EXPECT_EQ(Widen(arrow::int64(), arrow::utf8()), nullptr);
  EXPECT_TRUE(Widen(arrow::uint8(), arrow::int8())->Equals(arrow::int16()));
}

}  // namespace
}  // namespace bowshot
