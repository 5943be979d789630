#include "format/csv/row_index.h"

#include <random>
#include <string>
#include <vector>

#include "core/strings.h"
#include "format/csv/fields.h"
#include "testing.h"

namespace bowshot::csv {
namespace {

using Rows = std::vector<std::vector<std::string>>;

// Reads the text as a reader does that gets `step` more bytes each time.
Rows Read(std::string text, const Dialect& dialect, size_t step, bool bytewise) {
  const size_t size = text.size();
  text.append(64, '"');
  RowIndex index(dialect);
  FieldReader fields;
  Rows rows;
  for (size_t begin = 0, end = 0; begin < size; begin += index.text().size()) {
    end = std::min(end + step, size);
    const std::string_view window(text.data() + begin, end - begin);
    bytewise ? index.ScanBytewise(window, end == size) : index.Scan(window, end == size);
    if (index.obstacle() != RowIndex::Obstacle::kNone) return rows.push_back({"stuck"}), rows;
    for (uint32_t i = 0; i < index.rows().size(); ++i) {
      auto& row = rows.emplace_back();
      if (std::ranges::count(index.malformed(), i) > 0) continue;
      for (size_t column = 0; column < index.rows()[i].width; ++column) {
        const std::string_view value = fields.Read(index, index.rows().subspan(i, 1), column)[0];
        row.emplace_back(value.data() == nullptr ? "NULL" : value);
      }
    }
  }
  return rows;
}

TEST(RowIndex, FollowsTheGrammar) {
  struct Case {
    std::string text;
    Rows rows;
    Dialect dialect = {};
  };
  const Case cases[] = {
      {"a,\"\",\r\nb\rc\n\nd", {{"a", "", "NULL"}, {"b"}, {"c"}, {"NULL"}, {"d"}}},
      {"\"a,\r\n\"\"b\"\"\",\"\r\"", {{"a,\r\n\"b\"", "\r"}}},
      {"6\" nail,a\"\"b\n", {{"6\" nail", "a\"\"b"}}},
      {"\"a\"  ,b\n\"a\"b,c\nd", {{"a", "b"}, {}, {"d"}}},
      {"a\n\"b\nc", {{"a"}, {"stuck"}}},
      {"\"6\\\" nail\",a\\,b\\\\,c\\d", {{"6\" nail", "a,b\\", "c\\d"}}, {.escape = '\\'}},
      {"a, \"b, c\", , d ", {{"a", "b, c", "NULL", "d "}}, {.skip_spaces = true}},
      {"\"a\t\"b\n", {{"\"a", "\"b"}}, {.delimiter = '\t', .quote = 0}},
      {std::string(kMaxColumns, ','), {{"stuck"}}},
  };
  for (const Case& c : cases) {
    for (const size_t step : {c.text.size() / 50 + 1, c.text.size()}) {
      EXPECT_EQ(Read(c.text, c.dialect, step, false), c.rows) << c.text;
    }
  }
}

std::string RandomText(std::mt19937& random, size_t size, std::string_view letters) {
  std::string text(size, ' ');
  for (char& c : text) c = letters[random() % letters.size()];
  return text;
}

TEST(RowIndex, ReadsBackAnyTableAndGuessesItsRowStarts) {
  std::mt19937 random(3);
  int right_guesses = 0;
  for (int round = 0; round < 400; ++round) {
    Rows rows(round == 0 ? 3000 : 12, std::vector<std::string>(1 + random() % 4));
    std::string text;
    std::vector<size_t> starts;
    for (auto& row : rows) {
      for (std::string& value : row) {
        value =
            RandomText(random, random() % (round % 2 == 0 ? 12 : 150), "abcdefghijklmnop ,\"\r\n");
        const bool plain = !value.empty() && value.find_first_of(",\"\r\n") == std::string::npos;
        text += (plain ? value : Quote(value)) + (&value == &row.back() ? "" : ",");
      }
      text += std::array{"\n", "\r\n", "\r"}[random() % 3];
      starts.push_back(text.size());
    }
    ASSERT_EQ(Read(text, {}, 1 + random() % text.size(), false), rows);
    const size_t cut = random() % (text.size() / 4);
    const auto guess = GuessRowStart(std::string_view(text).substr(cut), {});
    right_guesses += guess && std::ranges::binary_search(starts, cut + *guess);
  }
  EXPECT_GT(right_guesses, 380);
}

TEST(RowIndex, VectorsAgreeWithBytesOnAnyText) {
  std::mt19937 random(4);
  for (int round = 0; round < 4000; ++round) {
    std::string text = RandomText(random, random() % 300, "aaa ,,,\r\n");
    for (size_t quotes = random() % 5; quotes > 0; --quotes) {
      text.insert(random() % (text.size() + 1),
                  std::array{"\"", ",\"", "\",", "\"\""}[random() % 4]);
    }
    ASSERT_EQ(Read(text, {}, 1 + random() % 300, false), Read(text, {}, text.size(), true)) << text;
  }
}

}  // namespace
}  // namespace bowshot::csv
