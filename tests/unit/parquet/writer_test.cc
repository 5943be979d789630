#include <parquet/file_reader.h>
#include <parquet/statistics.h>

#include "parquet/files.h"
#include "parquet/random_table.h"

namespace bowshot {
namespace {

using testing::HasSubstr;

constexpr int64_t kMiB = 1 << 20;

std::shared_ptr<parquet::FileMetaData> FooterOf(const BufferPtr& file) {
  return parquet::ReadMetaData(std::make_shared<arrow::io::BufferReader>(file));
}

// Keeps nothing, and notes each write with what the writer then holds.
class RecordingStream : public arrow::io::MockOutputStream {
 public:
  struct Call {
    int64_t size;
    int64_t held;
  };

  explicit RecordingStream(const arrow::MemoryPool& pool) : pool_(pool) {}

  arrow::Status Write(const void* data, int64_t size) override {
    calls.push_back({size, pool_.bytes_allocated()});
    return MockOutputStream::Write(data, size);
  }

  std::vector<Call> calls;

 private:
  const arrow::MemoryPool& pool_;
};

// Values that no encoding shrinks.
std::shared_ptr<arrow::RecordBatch> Noise(int columns, int64_t rows) {
  std::mt19937_64 random(1);
  std::vector<uint64_t> values(rows);
  std::ranges::generate(values, std::ref(random));
  const auto array = std::make_shared<arrow::Int64Array>(rows, arrow::Buffer::FromVector(values));
  const arrow::FieldVector fields(columns, arrow::field("v", arrow::int64()));
  return arrow::RecordBatch::Make(arrow::schema(fields), rows, arrow::ArrayVector(columns, array));
}

TEST(ParquetWriter, HoldsOneRowGroupAtMostAndFreesItAsItIsWritten) {
  constexpr int64_t kGroupBytes = 16 * kMiB;
  for (const int columns : {4, 300}) {
    SCOPED_TRACE(columns);
    arrow::ProxyMemoryPool pool(arrow::system_memory_pool());
    const auto stream = std::make_shared<RecordingStream>(pool);
    const auto batch = Noise(columns, 4 * kGroupBytes / 8 / columns);
    const auto writer = Must(ParquetWriter::Open(batch->schema(), stream,
                                                 {.row_group_bytes = kGroupBytes, .pool = &pool}));
    Must(writer->Write(batch));
    Must(writer->EndRowGroup());

    EXPECT_EQ(pool.bytes_allocated(), 0);
    EXPECT_GT(pool.max_memory(), kGroupBytes * 3 / 4);
    EXPECT_LT(pool.max_memory(), kGroupBytes * 5 / 4);
    int64_t unwritten = stream->GetExtentBytesWritten();
    EXPECT_GT(unwritten, 4 * kGroupBytes);
    for (const auto [size, held] : stream->calls) {
      ASSERT_LE(size, kMiB);
      // So in the last row group, what is held falls with each write.
      ASSERT_LE(held, unwritten + kMiB);
      unwritten -= size;
    }
  }
}

TEST(ParquetWriter, WritesATableOnSeveralThreadsInOrder) {
  const auto batch = Noise(2, 200'000);
  const auto table = Must(arrow::Table::FromRecordBatches({batch->Slice(0, 7), batch->Slice(7)}));
  const auto stream = Must(arrow::io::BufferOutputStream::Create());
  const auto writer = Must(ParquetWriter::Open(batch->schema(), stream, {.row_group_bytes = kMiB}));
  Must(writer->WriteTable(*table, 3));
  Must(writer->Finish());
  const auto read = Must(ReadSplits(InputOf(Must(stream->Finish()))));
  EXPECT_TRUE(Must(arrow::Table::FromRecordBatches(read))->Equals(*table));
  EXPECT_THAT(ErrorOf(writer->Write(batch)), HasSubstr("already finished"));
}

TEST(ParquetWriter, RowKindsBecomeTheKeysOfAFourValueDictionary) {
  const auto batch = BatchOf(ArrayOf(arrow::int32(), "[1, 2, 3]"));
  const auto write = [&](std::string_view kinds) -> arrow::Result<BufferPtr> {
    const auto stream = Must(arrow::io::BufferOutputStream::Create());
    const auto writer = Must(ParquetWriter::Open(batch->schema(), stream, {.changelog = true}));
    const auto sliced = ArrayOf(arrow::int8(), kinds)->Slice(1);
    ARROW_RETURN_NOT_OK(writer->Write(batch, static_cast<const arrow::Int8Array&>(*sliced)));
    Must(writer->Write(batch));
    Must(writer->Finish());
    return stream->Finish();
  };
  const BufferPtr file = Must(write("[9, 3, 1, 2]"));
  const auto read = Must(ReadSplits(InputOf(file), {}, {.dictionaries = true}))[0];
  EXPECT_EQ(read->schema()->field(0)->ToString(true), "_row_kind: string not null");
  EXPECT_TRUE(
      read->column(0)->Equals(ArrayOf(arrow::utf8(), R"(["-D", "-U", "+U", "+I", "+I", "+I"])")));
  const auto chunk = FooterOf(file)->RowGroup(0)->ColumnChunk(0);
  EXPECT_THAT(chunk->encodings(), testing::Contains(parquet::Encoding::RLE_DICTIONARY));

  EXPECT_THAT(ErrorOf(write("[0, 0, 4, 0]")), HasSubstr("row kind 4"));
  EXPECT_THAT(ErrorOf(write("[0, 0, -1, 0]")), HasSubstr("row kind -1"));
  EXPECT_THAT(ErrorOf(write("[0, 0, null, 0]")), HasSubstr("not null"));
  EXPECT_THAT(ErrorOf(write("[0, 0]")), HasSubstr("each row needs one"));
}

TEST(ParquetWriter, LongBoundsAreCutBetweenCharactersAndStillBound) {
  const std::string start(253, 'a');
  const std::pair<std::string, std::string> value_and_max[] = {
      {start + "bcd", start + "bcd"},
      {start + "bcde", start + "bce"},
      {start + "bc\u00e9", start + "bd"},
      {start + "b\u00e9z", start + "b\u00ea"},
      {start + "\uffffz", start.substr(1) + "b"},
      {std::string(300, '\x7f'), ""},
  };
  for (const auto& [value, max] : value_and_max) {
    const auto array = Must(arrow::MakeArrayFromScalar(arrow::StringScalar(value), 1));
    const auto footer = FooterOf(WriteFile({BatchOf(array)}));
    const auto statistics = footer->RowGroup(0)->ColumnChunk(0)->encoded_statistics();
    EXPECT_EQ(statistics->max(), max);
    EXPECT_EQ(statistics->has_max, !max.empty());
    EXPECT_TRUE(value.starts_with(statistics->min()));
  }
}

TEST(ParquetWriter, RefusesArraysThatBreakTheirOwnType) {
  const auto retyped = [](const std::shared_ptr<arrow::Array>& array, const auto& type) {
    const auto data = array->data()->Copy();
    data->type = type;
    return BatchOf(arrow::MakeArray(data));
  };
  const auto huge = ArrayOf(arrow::decimal128(38, 0), R"(["10000000000000000000000000000000"])");
  const auto holes = ArrayOf(arrow::list(arrow::int32()), "[[1, null]]");
  const auto required = arrow::list(arrow::field("item", arrow::int32(), false));
  for (const auto& batch : {retyped(huge, arrow::decimal128(9, 0)),
                            retyped(huge, arrow::decimal128(20, 0)), retyped(holes, required)}) {
    EXPECT_THAT([&] { WriteFile({batch}); },
                testing::ThrowsMessage<std::runtime_error>(HasSubstr("column \"v\" holds")));
  }
}

TEST(ParquetWriter, NestsToItsLimitAndRefusesMore) {
  auto type = arrow::int32();
  for (int depth = 0; depth < 60; ++depth) type = arrow::list(type);
  const auto batch =
      BatchOf(ArrayOf(type, std::string(61, '[') + "7, null" + std::string(61, ']')));
  EXPECT_EQ(ShowRows(Must(ReadSplits(InputOf(WriteFile({batch}))))), ShowRows({batch}));
  const auto deeper = arrow::schema({arrow::field("v", arrow::list(type))});
  EXPECT_THAT(ErrorOf(ParquetWriter::Open(deeper, nullptr)), HasSubstr("more than 60 levels"));
}

}  // namespace
}  // namespace bowshot
