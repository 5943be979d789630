#include "engine/pipeline.h"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <numeric>
#include <random>

#include <arrow/api.h>

#include "core/context.h"
#include "core/error.h"
#include "engine/reading.h"
#include "engine/start_over.h"
#include "testing.h"

namespace bowshot {
namespace {

using BatchPtr = std::shared_ptr<arrow::RecordBatch>;

constexpr int64_t kBatchRows = 50'000;
constexpr int64_t kNever = -1;

// Batch number N holds the value N in every row.
class Numbers final : public Source {
 public:
  explicit Numbers(std::vector<int> batches_in_split) : sizes_(std::move(batches_in_split)) {}

  std::shared_ptr<arrow::Schema> schema() const override {
    return arrow::schema({arrow::field("n", arrow::int64())});
  }
  SourceTraits traits() const override {
    return {.ordered = true, .guessed = IsGuessMissed(failure)};
  }

  arrow::Result<ReadPlan> Plan(Lane /*lane*/, const std::optional<KeyRange>& /*range*/) override {
    ReadPlan plan;
    for (size_t i = 0; i < sizes_.size(); ++i) {
      plan.splits.push_back({.token = std::to_string(i), .bytes = sizes_[i] * kBatchRows * 8});
    }
    return plan;
  }

  arrow::Result<std::unique_ptr<BatchReader>> Open(const Split& split) override {
    const int index = std::stoi(split.token);
    const int first = std::accumulate(sizes_.begin(), sizes_.begin() + index, 0);
    return std::make_unique<Reader>(*this, first, first + sizes_[index]);
  }

  arrow::Status Survey() override {
    failing_batch = kNever;
    return arrow::Status::OK();
  }

  int64_t failing_batch = kNever;
  arrow::Status failure = arrow::Status::IOError("read failed");

 private:
  struct Reader final : BatchReader {
    Reader(const Numbers& source, int64_t next, int64_t end)
        : source(source), next(next), end(end) {}

    arrow::Result<BatchPtr> Next() override {
      if (next == end) return nullptr;
      if (next == source.failing_batch) return source.failure;
      ARROW_ASSIGN_OR_RAISE(auto values,
                            arrow::MakeArrayFromScalar(arrow::Int64Scalar(next++), kBatchRows));
      return arrow::RecordBatch::Make(source.schema(), kBatchRows, {values});
    }

    const Numbers& source;
    int64_t next;
    int64_t end;
  };

  const std::vector<int> sizes_;
};

// Like an ordered file: each segment waits for those before it.
class InOrder final : public Sink {
 public:
  explicit InOrder(const Context& context) : stop_(context.stop()) {}

  arrow::Result<std::unique_ptr<Writer>> OpenWriter() override {
    return std::make_unique<Part>(*this);
  }
  arrow::Status Commit(std::span<const Receipt> /*receipts*/,
                       const StagedCheck& /*check*/) override {
    return arrow::Status::OK();
  }

  int64_t failing_batch = kNever;
  std::vector<int64_t> batches;

 private:
  struct Part final : Writer {
    explicit Part(InOrder& sink) : sink(sink) {}

    arrow::Status BeginSegment(int64_t number) override {
      segment = number;
      return arrow::Status::OK();
    }
    arrow::Status Write(const BatchPtr& batch) override {
      held.push_back(batch->column_data(0)->GetValues<int64_t>(1)[0]);
      return held.back() == sink.failing_batch ? arrow::Status::IOError("write failed")
                                               : arrow::Status::OK();
    }
    arrow::Status EndSegment() override {
      std::unique_lock lock(sink.mutex_);
      if (!sink.turn_changed_.wait(lock, sink.stop_, [&] { return sink.turn_ == segment; })) {
        return arrow::Status::IOError("cut short");
      }
      sink.batches.insert(sink.batches.end(), held.begin(), held.end());
      held.clear();
      ++sink.turn_;
      sink.turn_changed_.notify_all();
      return arrow::Status::OK();
    }
    arrow::Result<Receipt> Finish() override { return "done"; }

    InOrder& sink;
    int64_t segment = 0;
    std::vector<int64_t> held;
  };

  const std::stop_token stop_;
  std::mutex mutex_;
  std::condition_variable_any turn_changed_;
  int64_t turn_ = 0;
};

arrow::Result<Staged> Move(Context& context, const std::shared_ptr<Numbers>& source, Sink& sink,
                           int max_writers) {
  const Pass pass = Must(Reading(source, context).Plan());
  return Stage(context, pass, pass.schema, sink, max_writers);
}

TEST(Pipeline, KeepsOrderOrReportsTheCauseWhateverItsShape) {
  std::mt19937 random(11);
  for (int round = 0; round < 150; ++round) {
    SCOPED_TRACE(round);
    const int threads = 1 + static_cast<int>(random() % 4);
    const int max_writers = 1 + static_cast<int>(random() % 4);
    std::vector<int> sizes(random() % 5);
    for (int& size : sizes) size = static_cast<int>(random() % 30);
    const int total = std::accumulate(sizes.begin(), sizes.end(), 0);
    Context context({.threads = threads, .memory = threads * (int64_t{8} << 20)});
    const auto source = std::make_shared<Numbers>(sizes);
    InOrder sink(context);
    const int fault = total == 0 ? 0 : round % 3;
    if (fault > 0)
      (fault == 1 ? source->failing_batch : sink.failing_batch) =
          static_cast<int64_t>(random() % total);

    const auto staged = Move(context, source, sink, max_writers);

    ASSERT_EQ(ErrorOf(staged), (std::array{"", "read failed", "write failed"}[fault]));
    if (fault > 0) continue;
    std::vector<int64_t> expected(total);
    std::iota(expected.begin(), expected.end(), 0);
    EXPECT_EQ(sink.batches, expected);
    EXPECT_EQ(staged->rows, total * kBatchRows);
    EXPECT_LE(std::ssize(staged->receipts), std::min(threads, max_writers));
  }
}

TEST(Pipeline, StartsOverOnceAfterAMissedGuess) {
  Context context({.threads = 2});
  const auto source = std::make_shared<Numbers>(std::vector{20, 20});
  source->failing_batch = 30;
  source->failure = GuessMissed("2.75 is no integer");
  std::vector<size_t> written;
  Must(StartOverOnMiss(context, {source.get()}, [&] {
    InOrder sink(context);
    const auto staged = Move(context, source, sink, 2);
    written.push_back(sink.batches.size());
    return staged.status();
  }));
  EXPECT_THAT(written, testing::ElementsAre(testing::Lt(40), 40));
}

TEST(Pipeline, EndsWhenTheCallerStops) {
  const std::stop_source stop;
  Context context({.threads = 2}, {.stop = stop.get_token()});
  stop.request_stop();
  context.Rearm();
  InOrder sink(context);
  EXPECT_TRUE(
      Move(context, std::make_shared<Numbers>(std::vector{5}), sink, 2).status().IsCancelled());
  EXPECT_THAT(sink.batches, testing::IsEmpty());
}

}  // namespace
}  // namespace bowshot
