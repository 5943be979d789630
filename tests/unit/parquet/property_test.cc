#include <cstdlib>

#include <parquet/arrow/reader.h>
#include <parquet/bloom_filter.h>
#include <parquet/bloom_filter_reader.h>
#include <parquet/column_reader.h>
#include <parquet/page_index.h>
#include <parquet/statistics.h>

#include "parquet/files.h"
#include "parquet/random_table.h"

namespace bowshot {
namespace {

using arrow::Compression;

ParquetWriterOptions RandomOptions(RandomTables& random) {
  ParquetWriterOptions options;
  options.compression = random.OneOf<Compression::type>(
      {Compression::SNAPPY, Compression::SNAPPY, Compression::ZSTD, Compression::LZ4,
       Compression::GZIP, Compression::UNCOMPRESSED});
  if (random.OneIn(3)) options.row_group_rows = 200 + random.Below(9000);
  if (random.OneIn(4)) options.row_group_bytes = 200'000;
  if (random.OneIn(2)) options.page_bytes = 200 + random.Below(30'000);
  options.dictionary = !random.OneIn(4);
  options.compat = random.OneIn(5);
  options.page_checksums = random.OneIn(2);
  options.int96_timestamps = random.OneIn(3);
  options.fixed_decimals = random.OneIn(3);
  if (random.OneIn(3)) options.bloom_filters = {"c0"};
  options.pool = arrow::system_memory_pool();  // The one that a sanitizer watches.
  return options;
}

arrow::RecordBatchVector RandomBatches(RandomTables& random) {
  const int depth = random.OneOf<int>({0, 0, 1, 2, 4});
  arrow::FieldVector fields;
  for (int64_t i = 0, count = 1 + random.Below(4); i < count; ++i) {
    fields.push_back(random.Field("c" + std::to_string(i), depth));
  }
  const auto schema = arrow::schema(fields);
  const auto most_rows = random.OneOf<int64_t>({3, 70, depth < 2 ? 12'000 : 400});
  arrow::RecordBatchVector batches;
  for (int64_t count = 1 + random.Below(3); count > 0; --count) {
    const int64_t rows = random.Below(most_rows);
    arrow::ArrayVector columns;
    for (const auto& field : fields) columns.push_back(random.Array(*field, rows));
    const auto batch = arrow::RecordBatch::Make(schema, rows, columns);
    const int64_t cut = random.Below(rows + 1);
    batches.push_back(batch->Slice(0, cut));
    batches.push_back(batch->Slice(cut));
  }
  return batches;
}

arrow::RecordBatchVector ReadWithLibparquet(const BufferPtr& file) {
  parquet::ReaderProperties properties;
  properties.set_page_checksum_verification(true);
  parquet::arrow::FileReaderBuilder builder;
  Must(builder.Open(std::make_shared<arrow::io::BufferReader>(file), properties));
  const auto reader = Must(builder.Build());
  arrow::RecordBatchVector batches;
  for (int group = 0; group < reader->num_row_groups(); ++group) {
    for (const auto& batch :
         Must(arrow::TableBatchReader(Must(reader->ReadRowGroup(group))).ToRecordBatches())) {
      batches.push_back(batch);
    }
  }
  return batches;
}

void ExpectSameRows(const std::vector<std::string>& expected,
                    const arrow::RecordBatchVector& read) {
  for (const auto& batch : read) Must(batch->ValidateFull());
  const std::vector<std::string> actual = ShowRows(read);
  ASSERT_EQ(actual.size(), expected.size());
  const auto [left, right] = std::ranges::mismatch(actual, expected);
  if (left != actual.end()) {
    EXPECT_EQ(*left, *right) << "in row " << left - actual.begin();
  }
}

// Holds each value of a chunk against the chunk's statistics, its page's and its bloom filter,
// in libparquet's idea of their order. So whatever skips by those loses no row.
template <typename Physical>
void CheckIndexes(parquet::ParquetFileReader& file, int group, int leaf) {
  if (file.metadata()->schema()->Column(leaf)->logical_type()->is_null()) return;
  const auto chunk = file.metadata()->RowGroup(group)->ColumnChunk(leaf);
  const auto whole =
      std::static_pointer_cast<parquet::TypedStatistics<Physical>>(chunk->statistics());
  ASSERT_NE(whole, nullptr);
  const auto indexes = file.GetPageIndexReader()->RowGroup(group);
  const auto pages = indexes->GetOffsetIndex(leaf)->page_locations();
  const auto index =
      std::static_pointer_cast<parquet::TypedColumnIndex<Physical>>(indexes->GetColumnIndex(leaf));
  const auto filter = file.GetBloomFilterReader().RowGroup(group)->GetColumnBloomFilter(leaf);
  const auto less = parquet::MakeComparator<Physical>(whole->descr());
  const auto values = std::static_pointer_cast<parquet::TypedColumnReader<Physical>>(
      file.RowGroup(group)->Column(leaf));

  std::vector<int64_t> nulls(pages.size());
  bool min_met = !whole->HasMinMax() || whole->is_min_value_exact() == false;
  bool max_met = !whole->HasMinMax() || whole->is_max_value_exact() == false;
  for (int64_t row = -1, page = 0; values->HasNext();) {
    int16_t definition = 0;
    int16_t repetition = 0;
    typename Physical::c_type value{};
    int64_t present = 0;
    values->ReadBatch(1, &definition, &repetition, &value, &present);
    row += repetition == 0 ? 1 : 0;
    if (page + 1 < std::ssize(pages) && pages[page + 1].first_row_index == row) ++page;
    nulls[page] += 1 - present;
    if (present == 0) continue;
    if (whole->HasMinMax()) {
      ASSERT_FALSE(less->Compare(value, whole->min()) || less->Compare(whole->max(), value));
      min_met |= !less->Compare(whole->min(), value);
      max_met |= !less->Compare(value, whole->max());
    }
    if (index) {
      ASSERT_FALSE(index->null_pages()[page]);
      ASSERT_FALSE(less->Compare(value, index->min_values()[page]) ||
                   less->Compare(index->max_values()[page], value));
    }
    if constexpr (std::is_same_v<Physical, parquet::FLBAType>) {
      ASSERT_TRUE(!filter || filter->FindHash(filter->Hash(value, whole->descr()->type_length())));
    } else if constexpr (!std::is_same_v<Physical, parquet::BooleanType>) {
      ASSERT_TRUE(!filter || filter->FindHash(filter->Hash(value)));
    }
  }
  EXPECT_TRUE(min_met && max_met);
  EXPECT_EQ(whole->null_count(), std::reduce(nulls.begin(), nulls.end()));
  EXPECT_TRUE(!index || index->null_counts() == nulls);
}

void CheckAllIndexes(const BufferPtr& bytes) {
  const auto file =
      parquet::ParquetFileReader::Open(std::make_shared<arrow::io::BufferReader>(bytes));
  const std::map<parquet::Type::type, decltype(&CheckIndexes<parquet::Int32Type>)> checks = {
      {parquet::Type::BOOLEAN, CheckIndexes<parquet::BooleanType>},
      {parquet::Type::INT32, CheckIndexes<parquet::Int32Type>},
      {parquet::Type::INT64, CheckIndexes<parquet::Int64Type>},
      {parquet::Type::FLOAT, CheckIndexes<parquet::FloatType>},
      {parquet::Type::DOUBLE, CheckIndexes<parquet::DoubleType>},
      {parquet::Type::BYTE_ARRAY, CheckIndexes<parquet::ByteArrayType>},
      {parquet::Type::FIXED_LEN_BYTE_ARRAY, CheckIndexes<parquet::FLBAType>}};
  for (int leaf = 0; leaf < file->metadata()->num_columns(); ++leaf) {
    const auto check = checks.find(file->metadata()->schema()->Column(leaf)->physical_type());
    for (int group = 0; check != checks.end() && group < file->metadata()->num_row_groups();
         ++group) {
      check->second(*file, group, leaf);
    }
  }
}

// BOWSHOT_SEEDS sets the number of tables for a longer search.
TEST(ParquetProperty, RandomTablesReadBackEqualWithTrueIndexes) {
  const char* seeds = std::getenv("BOWSHOT_SEEDS");
  for (int seed = 0; seed < (seeds ? std::stoi(seeds) : 150); ++seed) {
    RandomTables random(seed);
    const arrow::RecordBatchVector batches = RandomBatches(random);
    SCOPED_TRACE("seed " + std::to_string(seed) + "\n" + batches[0]->schema()->ToString());
    const std::vector<std::string> expected = ShowRows(batches);
    BufferPtr file;
    ASSERT_NO_THROW(file = WriteFile(batches, RandomOptions(random)));
    EXPECT_NO_THROW(ExpectSameRows(expected, ReadWithLibparquet(file)));
    EXPECT_NO_THROW(CheckAllIndexes(file));

    // Little memory makes for small batches and small reads.
    const Job job{.threads = 1, .memory = random.OneOf<int64_t>({64 << 10, 1 << 20, 0})};
    const ReadRequest request{.dictionaries = random.OneIn(2)};
    EXPECT_NO_THROW(ExpectSameRows(expected, Must(ReadSplits(InputOf(file), job, request))));
  }
}

}  // namespace
}  // namespace bowshot
