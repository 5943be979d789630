#include "core/source.h"

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include <arrow/api.h>
#include <arrow/io/memory.h>

#include "core/context.h"
#include "format/csv/csv.h"
#include "testing.h"

namespace bowshot {
namespace {

// Counts how often each byte is fetched. For one thread.
class CountingFile final : public arrow::io::RandomAccessFile {
 public:
  explicit CountingFile(std::string bytes)
      : fetches(bytes.size()), bytes_(arrow::Buffer::FromString(std::move(bytes))) {}

  using RandomAccessFile::ReadAt;
  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t offset, int64_t size) override {
    ++requests;
    for (int64_t at = offset; at < offset + size; ++at) ++fetches[at];
    return arrow::SliceBuffer(bytes_, offset, size);
  }

  arrow::Result<int64_t> GetSize() override { return bytes_->size(); }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }
  arrow::Status Seek(int64_t /*offset*/) override { return Unused(); }
  arrow::Result<int64_t> Tell() const override { return Unused(); }
  arrow::Result<int64_t> Read(int64_t /*size*/, void* /*out*/) override { return Unused(); }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t /*size*/) override { return Unused(); }

  int requests = 0;
  std::vector<uint8_t> fetches;

 private:
  static arrow::Status Unused() { return arrow::Status::NotImplemented("only ranges are read"); }

  const std::shared_ptr<arrow::Buffer> bytes_;
};

TEST(CsvSource, FetchesEachRemoteByteOnceInAnyOrderOfSplits) {
  constexpr int64_t kRows = 100'000;
  std::string text = "n,note\n";
  for (int64_t n = 0; n < kRows; ++n) {
    text += std::to_string(n) + ",\"" + std::string(n % 120, 'x') + "\n7,\"\"y\"\"\"\n";
  }
  auto file = std::make_shared<CountingFile>(text);
  const InputFile input{
      .name = "remote.csv", .size = std::ssize(text), .remote = true, .open = [&] { return file; }};
  Context context(Job{.threads = 3});
  const auto source = Must(CsvFormat().open(input, {}, context));
  EXPECT_EQ(file->requests, 1);

  const std::vector<Split> splits = Must(source->Plan(Lane::kArrow, std::nullopt)).splits;
  ASSERT_EQ(splits.size(), 3);
  int64_t sum = 0;
  for (const int split : {1, 2, 0}) {
    const auto reader = Must(source->Open(splits[split]));
    while (const auto batch = Must(reader->Next())) {
      for (const auto n : static_cast<const arrow::Int64Array&>(*batch->column(0))) sum += *n + 1;
    }
  }
  EXPECT_EQ(sum, kRows * (kRows + 1) / 2);
  EXPECT_EQ(std::ranges::count(file->fetches, 1), input.size);
  EXPECT_EQ(file->requests, 6);  // The head, two seams, and what is left of each split.
}

}  // namespace
}  // namespace bowshot
