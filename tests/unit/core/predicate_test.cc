#include "core/predicate.h"

#include <algorithm>
#include <random>

#include <arrow/api.h>

#include "bowshot/copy.h"
#include "testing.h"

namespace bowshot {
namespace {

using testing::HasSubstr;

std::shared_ptr<arrow::RecordBatch> Sample() {
  const auto type = arrow::struct_({
      arrow::field("n", arrow::int8()),
      arrow::field("f", arrow::float64()),
      arrow::field("d", arrow::decimal128(4, 2)),
      arrow::field("Full Name", arrow::utf8()),
      arrow::field("day", arrow::date32()),
      arrow::field("at", arrow::timestamp(arrow::TimeUnit::SECOND, "UTC")),
      arrow::field("ok", arrow::boolean()),
  });
  return Must(arrow::RecordBatch::FromStructArray(ArrayOf(type, R"([
      [1, 0.1, "1.50", "O'Neil", 0, 0, true],
      [2, NaN, "2.00", "ann", 1, 60, false],
      [null, null, null, null, null, null, null]])")));
}

// One letter a row: true, false or null.
std::string Outcome(const Predicate& predicate, const arrow::RecordBatch& batch) {
  const auto result = Must(predicate.Evaluate(batch));
  std::string letters;
  for (const auto value : static_cast<const arrow::BooleanArray&>(*result)) {
    letters += !value ? 'n' : (*value ? 't' : 'f');
  }
  return letters;
}

TEST(Predicate, FollowsSql) {
  const std::pair<std::string, std::string> cases[] = {
      {"n = 1", "tfn"},
      {"N<>1", "ftn"},
      {"1 < n", "ftn"},
      {"n < 1.5", "tfn"},
      {"n < 1000 and n > -1e3", "ttn"},
      {"not n between 2 and 3", "tfn"},
      {"n not in (2, 3) or n is null", "tft"},
      {"not (n = 1 or n is not null)", "ffn"},
      {"n = d", "ftn"},
      {"d > 1.499", "ttn"},
      {"f = 0.1", "tfn"},
      {"f > 0.1", "ftn"},
      {"f <= 0.100000000000000000001", "tfn"},
      {"f = 'NaN'", "ftn"},
      {"\"Full Name\" = 'O''Neil'", "tfn"},
      {"`full name` not ilike 'A_%'", "tfn"},
      {"day >= date '1970-01-02'", "ftn"},
      {"day < '1970-01-01 00:00:01'", "tfn"},
      {"at > '1970-01-01'", "ftn"},
      {"at >= '1970-01-01T01:00:59.5+01:00'", "ftn"},
      {"ok", "tfn"},
      {"not ok or ok = true and n = 2", "ftn"},
  };
  for (const auto& [text, expected] : cases) {
    SCOPED_TRACE(text);
    EXPECT_EQ(Outcome(*Must(Predicate::Parse(text)), *Sample()), expected);
  }
}

TEST(Predicate, SaysWhatItDoesNotUnderstand) {
  const std::pair<std::string, std::string> cases[] = {
      {"n + 1 > 2", "expected AND, OR or the end at \"+ 1 > 2\""},
      {"n = null", "IS NULL"},
      {"n = 'x", "closing quote"},
      {"m = 1", "no column \"m\""},
      {"n = 'many'", "cannot be compared"},
      {"\"Full Name\" = 42", "single quotes"},
      {std::string(10'000, '('), "nested deeper"},
  };
  for (const auto& [text, expected] : cases) {
    const auto predicate = Predicate::Parse(text);
    const auto status =
        predicate.ok() ? (*predicate)->Evaluate(*Sample()).status() : predicate.status();
    EXPECT_TRUE(IsUsageError(status)) << text;
    EXPECT_THAT(status.message(), HasSubstr(expected));
  }
}

std::string RandomCondition(std::mt19937& random, int depth) {
  const auto number = [&] { return std::to_string(random() % 10); };
  constexpr std::array kOperators = {" = ", " <> ", " < ", " <= ", " > ", " >= "};
  switch (random() % (depth == 0 ? 4 : 7)) {
    case 0:
      return "v is null";
    case 1:
      return "v in (" + number() + ", " + number() + ")";
    case 2:
      return "v between " + number() + " and " + number();
    case 3:
      return std::string("v") + kOperators[random() % 6] + number();
    case 4:
      return "not (" + RandomCondition(random, depth - 1) + ")";
    default:
      return "(" + RandomCondition(random, depth - 1) + (random() % 2 == 0 ? " and " : " or ") +
             RandomCondition(random, depth - 1) + ")";
  }
}

TEST(Predicate, NeverPrunesARowThatMatches) {
  std::mt19937 random(7);
  int pruned = 0;
  for (int round = 0; round < 2000; ++round) {
    const auto type = round % 2 == 0 ? arrow::int32() : arrow::float64();
    const int low = static_cast<int>(random() % 10);
    const int high = low + static_cast<int>(random() % 3);
    ColumnBounds bounds{Must(arrow::MakeScalar(type, low)), Must(arrow::MakeScalar(type, high)),
                        random() % 2 == 0, true};
    const auto values =
        ArrayOf(type, "[" + std::to_string(low) + "," + std::to_string((low + high) / 2) + "," +
                          std::to_string(high) + (round % 2 == 0 ? "" : ",NaN") +
                          (bounds.may_have_nulls ? ",null]" : "]"));
    const auto batch = arrow::RecordBatch::Make(arrow::schema({arrow::field("v", type)}),
                                                values->length(), {values});
    const std::string text = RandomCondition(random, 3);
    const auto predicate = Must(Predicate::Parse(text));
    if (predicate->MayMatch([&](std::string_view) { return bounds; })) continue;
    ++pruned;
    EXPECT_EQ(std::ranges::count(Outcome(*predicate, *batch), 't'), 0)
        << text << values->ToString();
  }
  EXPECT_GT(pruned, 400);
}

}  // namespace
}  // namespace bowshot
