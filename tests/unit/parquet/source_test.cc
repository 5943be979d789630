#include "parquet/files.h"
#include "parquet/random_table.h"

namespace bowshot {
namespace {

// Counts how often each byte is fetched.
class CountingFile : public arrow::io::RandomAccessFile {
 public:
  CountingFile(BufferPtr file, std::vector<uint8_t>& fetched, int& requests)
      : file_(std::move(file)), fetched_(fetched), requests_(requests) {}

  arrow::Result<int64_t> ReadAt(int64_t position, int64_t size, void* out) override {
    ARROW_ASSIGN_OR_RAISE(const BufferPtr bytes, ReadAt(position, size));
    std::copy_n(bytes->data(), bytes->size(), static_cast<uint8_t*>(out));
    return bytes->size();
  }

  arrow::Result<BufferPtr> ReadAt(int64_t position, int64_t size) override {
    ++requests_;
    for (uint8_t& count : std::span(fetched_).subspan(position, size)) ++count;
    return arrow::SliceBuffer(file_, position, size);
  }

  arrow::Result<int64_t> GetSize() override { return file_->size(); }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }
  arrow::Status Seek(int64_t /*position*/) override { return NotByRange(); }
  arrow::Result<int64_t> Tell() const override { return NotByRange(); }
  arrow::Result<int64_t> Read(int64_t /*size*/, void* /*out*/) override { return NotByRange(); }
  arrow::Result<BufferPtr> Read(int64_t /*size*/) override { return NotByRange(); }

 private:
  static arrow::Status NotByRange() { return arrow::Status::Invalid("not a read by range"); }

  const BufferPtr file_;
  std::vector<uint8_t>& fetched_;
  int& requests_;
};

std::shared_ptr<arrow::RecordBatch> RandomBatch(RandomTables& random, int columns, int64_t rows) {
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  for (int i = 0; i < columns; ++i) {
    fields.push_back(random.Field("c" + std::to_string(i), i % 4 == 3 ? 1 : 0));
    arrays.push_back(random.Array(*fields.back(), rows));
  }
  return arrow::RecordBatch::Make(arrow::schema(fields), rows, arrays);
}

TEST(ParquetSource, FetchesNoByteOfARemoteFileTwice) {
  RandomTables random(1);
  const auto batch = RandomBatch(random, 20, 10'000);
  const BufferPtr file = WriteFile({batch}, {.compression = arrow::Compression::UNCOMPRESSED,
                                             .row_group_rows = 4000,
                                             .dictionary = false});
  for (const int64_t memory : {0, 256 << 10}) {
    std::vector<uint8_t> fetched(file->size());
    int requests = 0;
    InputFile input = InputOf(file);
    input.remote = true;
    input.open = [&]() -> arrow::Result<std::shared_ptr<arrow::io::RandomAccessFile>> {
      return std::make_shared<CountingFile>(file, fetched, requests);
    };
    EXPECT_TRUE(ShowRows(Must(ReadSplits(input, {.memory = memory}))) == ShowRows({batch}));
    EXPECT_EQ(std::ranges::max(fetched), 1);
    EXPECT_TRUE(memory > 0 || requests <= 3) << requests;
  }
}

TEST(ParquetSource, DamageGivesValidRowsOrAnErrorThatNamesTheFile) {
  int refused = 0;
  for (int seed = 0; seed < 40; ++seed) {
    RandomTables random(seed);
    const std::string whole =
        WriteFile({RandomBatch(random, 4, 300)},
                  {.compression = arrow::Compression::UNCOMPRESSED, .dictionary = seed % 2 == 0})
            ->ToString();
    for (int round = 0; round < 40; ++round) {
      std::string bytes = whole;
      for (int i = 0; i < 3; ++i) bytes[random.Below(std::ssize(bytes))] ^= 1 << random.Below(8);
      const auto read = ReadSplits(InputOf(arrow::Buffer::FromString(bytes)));
      refused += read.ok() ? 0 : 1;
      ASSERT_TRUE(read.ok() || ErrorOf(read).starts_with("in.parquet: ")) << ErrorOf(read);
      for (const auto& batch : read.ValueOr(arrow::RecordBatchVector())) Must(batch->Validate());
    }
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace bowshot
