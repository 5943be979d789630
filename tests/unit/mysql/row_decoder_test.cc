#include "connector/mysql/row_decoder.h"

#include <random>
#include <string>
#include <vector>

#include <arrow/api.h>

#include "testing.h"

namespace bowshot::mysql {
namespace {

using namespace std::string_literals;

std::vector<ResultColumn> Columns(const std::vector<std::string>& types) {
  std::vector<ResultColumn> columns;
  columns.reserve(types.size());
  for (const std::string& type : types) columns.push_back({"v", ColumnType::Parse(type).value()});
  return columns;
}

const std::vector<ResultColumn> kColumns =
    Columns({"smallint", "text", "decimal(5,2)", "date", "datetime(6)", "time(6)", "bit(9)"});

// SELECT -2, 'é', 1.50, DATE '2024-02-29', TIMESTAMP '1970-01-01 00:00:01.000002',
// TIME '-25:00:00', b'100000001'
const std::string kBinaryRow =
    "\0\0\0"
    "\xfe\xff"
    "\2é"
    "\0041.50"
    "\4\xe8\7\2\x1d"
    "\x0b\xb2\7\1\1\0\0\1\2\0\0\0"
    "\x08\1\1\0\0\0\1\0\0"
    "\2\1\1"s;
const std::string kTextRow =
    "\2-2\2é\0041.50\0122024-02-29\0321970-01-01 00:00:01.000002\011-25:00:00\2\1\1"s;

TEST(RowDecoder, BothProtocolsGiveTheSameValuesInEveryBatch) {
  const char* expected[] = {"[-2, null]",    R"(["é", null])",  R"(["1.50", null])",
                            "[19782, null]", "[1000002, null]", "[-90000000000, null]",
                            "[257, null]"};
  for (const Protocol protocol : {Protocol::kBinary, Protocol::kText}) {
    const bool binary = protocol == Protocol::kBinary;
    RowDecoder decoder(kColumns, protocol, InvalidDates::kRefuse);
    for (int round = 0; round < 2; ++round) {
      Must(decoder.Append(binary ? kBinaryRow : kTextRow));
      Must(decoder.Append(binary ? "\0\xfc\1"s : std::string(7, '\xfb')));
      const auto batch = Must(decoder.Finish());
      for (int i = 0; i < batch->num_columns(); ++i) {
        const auto& column = *batch->column(i);
        EXPECT_TRUE(column.Equals(ArrayOf(kColumns[i].type.ReadAs(), expected[i])))
            << column.ToString();
      }
    }
  }
}

TEST(RowDecoder, ARowThatIsCutShortIsAnError) {
  for (const Protocol protocol : {Protocol::kBinary, Protocol::kText}) {
    const std::string& row = protocol == Protocol::kBinary ? kBinaryRow : kTextRow;
    for (size_t size = 0; size < row.size(); ++size) {
      RowDecoder decoder(kColumns, protocol, InvalidDates::kRefuse);
      EXPECT_FALSE(decoder.Append(row.substr(0, size)).ok()) << size;
    }
  }
}

TEST(RowDecoder, ADamagedRowGivesAnErrorOrValidArrays) {
  std::mt19937 random(1);
  int decoded = 0;
  for (int round = 0; round < 4000; ++round) {
    const bool binary = round % 2 == 0;
    std::string row = binary ? kBinaryRow : kTextRow;
    row[random() % row.size()] = static_cast<char>(random());
    RowDecoder decoder(kColumns, binary ? Protocol::kBinary : Protocol::kText, InvalidDates::kNull);
    if (!decoder.Append(row).ok()) continue;
    if (const auto batch = decoder.Finish(); batch.ok()) {
      Must((*batch)->ValidateFull());
      ++decoded;
    }
  }
  EXPECT_GT(decoded, 500);
}

TEST(ColumnType, IsWrittenAgainFromItsPartsAlone) {
  const std::pair<std::string, std::string> cases[] = {
      {"int(10) unsigned zerofill", "int(10) unsigned"},
      {"enum('a,b','it''s')", "enum('a,b','it''s')"},
      {"enum('a\\\\')", "enum"},
      {"varchar(5) COLLATE x, other int", "varchar(5)"},
      {"int, other int", ""},
      {"decimal(1,2,3)", ""},
      {"enum('a)", ""},
      {"time(7)", ""},
      {"", ""},
  };
  for (const auto& [text, written] : cases) {
    const auto type = ColumnType::Parse(text);
    EXPECT_EQ(type ? type->ToSql() : "", written) << text;
  }
}

}  // namespace
}  // namespace bowshot::mysql
