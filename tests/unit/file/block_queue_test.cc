#include "connector/file/write/block_queue.h"

#include <random>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <arrow/buffer.h>

#include "core/context.h"
#include "core/parallel.h"
#include "testing.h"

namespace bowshot::files {
namespace {

constexpr int kThreads = 4;
constexpr int64_t kBlockBytes = 1 << 20;  // The queue below has memory for eight.

// A block is its label, padded.
struct FakeBlock final : BlockEncoder {
  explicit FakeBlock(bool can_park, std::string label = "")
      : can_park(can_park), text(std::move(label)) {
    text.resize(kBlockBytes);
  }

  arrow::Result<int64_t> Add(const std::shared_ptr<arrow::RecordBatch>&) override { return 0; }
  bool full() const override { return true; }
  int64_t bytes() const override { return kBlockBytes; }
  arrow::Status Seal() override { return arrow::Status::OK(); }
  std::shared_ptr<arrow::Buffer> TakeSealed() override {
    return can_park ? arrow::Buffer::FromString(std::move(text)) : nullptr;
  }
  void PutSealed(std::shared_ptr<arrow::Buffer> bytes) override { text = bytes->ToString(); }

  bool can_park;
  std::string text;
};

struct FakeFile final : FileEncoding, BlockOutput {
  std::shared_ptr<arrow::Schema> schema() const override { return nullptr; }
  std::vector<std::string> type_names() const override { return {}; }
  arrow::Result<std::unique_ptr<BlockEncoder>> NewEncoder(int64_t) const override {
    return std::make_unique<FakeBlock>(true);
  }
  arrow::Result<std::unique_ptr<FileWriter>> NewFile(
      std::shared_ptr<arrow::io::OutputStream>) const override {
    return nullptr;
  }
  arrow::Status Append(BlockEncoder& block, int64_t) override {
    const std::string& text = static_cast<FakeBlock&>(block).text;
    labels.push_back(text.substr(0, text.find('\0')));
    return arrow::Status::OK();
  }

  std::vector<std::string> labels;
};

class BlockQueueTest : public testing::Test {
 protected:
  arrow::Status Feed(int64_t segment, int blocks, bool can_park) {
    for (int i = 0; i < blocks; ++i) {
      FakeBlock block(can_park, Label(segment, i));
      ARROW_RETURN_NOT_OK(queue_.AddBlock(segment, block, 1));
    }
    return queue_.EndSegment(segment);
  }

  void ExpectInOrder(const std::vector<int>& blocks) {
    std::vector<std::string> expected;
    for (int segment = 0; segment < std::ssize(blocks); ++segment) {
      for (int i = 0; i < blocks[segment]; ++i) expected.push_back(Label(segment, i));
    }
    EXPECT_EQ(file_.labels, expected);
  }

  static std::string Label(int64_t segment, int block) {
    return std::to_string(segment * 1000 + block);
  }

  Context context_{Job{.threads = kThreads, .memory = 32 << 20}};
  FakeFile file_;
  BlockQueue queue_{file_, file_, TemporaryFolder(), context_};
};

TEST_F(BlockQueueTest, KeepsOrderWhoeverIsAhead) {
  std::mt19937 random(1);
  std::vector<int> blocks(40);
  for (int& count : blocks) count = random() % 4 == 0 ? random() % 20 : random() % 3;
  Must(ParallelFor(context_, std::ssize(blocks), [&](int64_t segment) {
    return Feed(segment, blocks[segment], segment % 5 != 4);
  }));
  ExpectInOrder(blocks);
}

TEST_F(BlockQueueTest, AWorkerThatIsAheadSpillsRatherThanWaits) {
  Must(Feed(1, 20, true));
  Must(Feed(0, 1, true));
  ExpectInOrder({1, 20});
}

TEST_F(BlockQueueTest, AStopEndsAWait) {
  const std::jthread stopper([&] { context_.RequestStop(); });
  EXPECT_TRUE(Feed(1, 1, false).IsCancelled());
}

}  // namespace
}  // namespace bowshot::files
