#include <random>

#include <arrow/api.h>

#include "connector/postgres/codec/decoder.h"
#include "connector/postgres/codec/encoder.h"
#include "connector/postgres/codec/numeric.h"
#include "connector/postgres/page_ranges.h"
#include "core/error.h"
#include "core/types.h"
#include "testing.h"

namespace bowshot::postgres {
namespace {

using Kind = Type::Kind;
using namespace std::string_literals;

Type NumericType(int precision, int scale) {
  return {.kind = Kind::kNumeric, .modifier = (precision << 16 | scale) + 4};
}

// Returns the values of each row's tuple.
std::vector<std::string> Encode(const Type& type, const std::shared_ptr<arrow::Array>& values) {
  const WriteColumn columns[] = {{arrow::field("v", values->type()), type}};
  const EncodeOptions options;
  BatchEncoder encoder = Must(BatchEncoder::Make(columns, options));
  const auto schema = arrow::schema({columns[0].field});
  Must(encoder.Bind(*arrow::RecordBatch::Make(schema, values->length(), {values})));
  std::vector<std::string> tuples;
  tuples.reserve(values->length());
  for (int64_t row = 0; row < values->length(); ++row) {
    tuples.emplace_back(encoder.Encode(row, row + 1).substr(2));
  }
  return tuples;
}

arrow::Result<std::shared_ptr<arrow::Array>> Decode(const ReadColumn& column,
                                                    std::vector<std::string> tuples) {
  BatchDecoder decoder({&column, 1});
  std::vector<Cursor> cursors;
  for (std::string& tuple : tuples) {
    const size_t size = tuple.size();
    tuple.append(kCursorSlack, '\xa5');
    cursors.push_back({tuple.data(), tuple.data() + size});
  }
  const size_t half = cursors.size() / 2;
  ARROW_RETURN_NOT_OK(decoder.Append(std::span(cursors).first(half)));
  ARROW_RETURN_NOT_OK(decoder.Append(std::span(cursors).subspan(half)));
  ARROW_ASSIGN_OR_RAISE(const auto batch, decoder.Finish());
  return batch->column(0);
}

// Makes types, and values of them as JSON.
class Random {
 public:
  explicit Random(int seed) : engine_(seed) {}

  int Below(int limit) { return static_cast<int>(engine_() % limit); }

  Type MakeType(int depth) {
    constexpr Kind kFlat[] = {Kind::kBool,    Kind::kInt16,       Kind::kInt64,
                              Kind::kFloat64, Kind::kText,        Kind::kBytes,
                              Kind::kDate,    Kind::kTimestampTz, Kind::kInterval};
    const int choice = Below(depth == 0 ? 2 : 4);
    if (choice == 0) return {.kind = kFlat[Below(std::size(kFlat))]};
    if (choice == 1) {
      const int precision = 1 + Below(76);
      return NumericType(precision, Below(precision + 1));
    }
    Type type{.kind = choice == 2 ? Kind::kArray : Kind::kComposite};
    for (int i = choice == 2 ? 0 : Below(3); i >= 0; --i) {
      type.members.push_back({"f" + std::to_string(i), MakeType(depth - 1)});
    }
    return type;
  }

  std::string MakeList(const Type& type, int count) {
    std::string json = "[";
    for (int i = 0; i < count; ++i) json += (i == 0 ? "" : ",") + MakeValue(type);
    return json + "]";
  }

 private:
  std::string MakeValue(const Type& type) {
    if (Below(6) == 0) return "null";
    switch (type.kind) {
      case Kind::kBool:
        return Below(2) == 0 ? "true" : "false";
      case Kind::kNumeric:
        return MakeDecimal(BoundsOf(type.modifier));
      case Kind::kText:
      case Kind::kBytes:
        return '"' + std::string(Below(2 * kCursorSlack), static_cast<char>('a' + Below(26))) + '"';
      case Kind::kInterval:
        return "[" + MakeInteger() + "," + MakeInteger() + "," + std::to_string(1000 * Below(99)) +
               "]";
      case Kind::kArray:
        return MakeList(type.element(), Below(4));
      case Kind::kComposite: {
        std::string json;
        for (const auto& field : type.members) json += "," + MakeValue(field.type);
        return "[" + json.substr(1) + "]";
      }
      default:
        return MakeInteger();
    }
  }

  std::string MakeInteger() { return std::to_string(Below(65536) - 32768); }

  // Runs of zeros and nines are where the digit arithmetic can go wrong.
  std::string MakeDecimal(NumericBounds bounds) {
    std::string digits(bounds.precision, '0');
    const int first = Below(bounds.precision);
    const int last = first + Below(bounds.precision - first);
    const bool nines = Below(4) == 0;
    for (int i = first; i <= last; ++i)
      digits[i] = static_cast<char>(nines ? '9' : '0' + Below(10));
    if (bounds.scale > 0) digits.insert(bounds.precision - bounds.scale, ".");
    return (Below(2) == 0 ? "\"0" : "\"-0") + digits + '"';
  }

  std::mt19937 engine_;
};

TEST(Codec, RandomValuesComeBackEqual) {
  for (int seed = 0; seed < 1000; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Type type = random.MakeType(2);
    const auto as = ArrowType(type, nullptr);
    const auto values = ArrayOf(as, random.MakeList(type, 30))->Slice(random.Below(10));

    const auto decoded = Must(Decode({arrow::field("v", as), type}, Encode(type, values)));

    Must(decoded->ValidateFull());
    ASSERT_TRUE(decoded->Equals(values)) << values->Diff(*decoded);
  }
}

TEST(Codec, DamagedBytesAreAnErrorOrAWellFormedArray) {
  int errors = 0;
  for (int seed = 0; seed < 2000; ++seed) {
    Random random(seed);
    const Type type = random.MakeType(2);
    const auto as = ArrowType(type, nullptr);
    auto tuples = Encode(type, ArrayOf(as, random.MakeList(type, 1)));
    std::string& tuple = tuples[0];
    tuple[random.Below(static_cast<int>(tuple.size()))] = static_cast<char>(random.Below(256));

    const auto decoded = Decode({arrow::field("v", as), type}, tuples);

    if (decoded.ok()) Must((*decoded)->Validate());
    errors += decoded.ok() ? 0 : 1;
    const std::string cut = tuple.substr(0, tuple.size() - 1);
    EXPECT_FALSE(decoded.ok() && Decode({arrow::field("v", as), type}, {cut}).ok()) << seed;
  }
  EXPECT_GT(errors, 500);
}

// SELECT numeric_send(-12345.678)
const std::string kServerNumeric = "\0\0\0\x0e\0\3\0\1\x40\0\0\3\0\1\x09\x29\x1a\x7c"s;

TEST(Numeric, IsWrittenAsTheServerWritesIt) {
  const auto values = ArrayOf(arrow::decimal128(9, 3), R"(["-12345.678"])");
  EXPECT_EQ(Encode(NumericType(9, 3), values), std::vector{kServerNumeric});
  EXPECT_EQ(Numeric(kServerNumeric.data() + 4).ToString(), "-12345.678");
}

TEST(Numeric, MissesAGuessExactlyWhenADigitWouldBeLost) {
  for (int precision = 1; precision <= 76; ++precision) {
    for (int scale = 0; scale <= precision; ++scale) {
      const ReadColumn column{arrow::field("v", DecimalType(precision, scale)),
                              {.kind = Kind::kNumeric},
                              /*guessed=*/true};
      const auto decoded = Decode(column, {kServerNumeric});
      const bool fits = scale >= 3 && precision - scale >= 5;
      ASSERT_TRUE(fits ? decoded.ok() : IsGuessMissed(decoded.status()))
          << precision << "," << scale;
    }
  }
}

TEST(PageRanges, CoverEveryPageOnceAndShrink) {
  const Heap heaps[] = {{100'000, 819'200'000}, {0, 0}, {10, 1 << 20}, {5'000, 400'000'000}};
  const std::vector<Split> splits = CutIntoPageRanges(heaps, 4);

  std::string begin = "'(0,0)'";
  int64_t bytes = 0;
  for (const Split& split : splits) {
    ASSERT_TRUE(split.token.starts_with("ctid >= " + begin)) << split.token;
    begin = split.token.substr(split.token.rfind(' ') + 1);
    EXPECT_EQ(split.token.find('<') == std::string::npos, &split == &splits.back());
    EXPECT_LT(split.bytes, 65 << 20);
    bytes += split.bytes;
  }
  EXPECT_EQ(bytes, 819'200'000 + (1 << 20) + 400'000'000);
  EXPECT_LT(splits.back().bytes, 9 << 20);
  EXPECT_EQ(CutIntoPageRanges(heaps, 1).front().token, "");
  EXPECT_EQ(CutIntoPageRanges({}, 4).size(), 1);
}

}  // namespace
}  // namespace bowshot::postgres
