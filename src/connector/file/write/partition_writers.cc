#include "connector/file/write/partition_writers.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <set>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "connector/file/write/buckets.h"
#include "core/context.h"
#include "core/parallel.h"
#include "core/record_stream.h"

namespace bowshot::files {
namespace {

using BatchPtr = std::shared_ptr<arrow::RecordBatch>;

// Rows of one bucket that are ready to be written, in order.
struct Pile {
  std::vector<Piece> pieces;
  int64_t bytes = 0;
  int64_t series = 0;

  void Add(Piece piece) {
    bytes += piece.bytes;
    pieces.push_back(std::move(piece));
  }
};

class PartitionWriters final : public Writers {
 public:
  PartitionWriters(PartMaker& maker, std::vector<PartitionKey> keys, bool ordered, Context& context)
      : maker_(maker),
        keys_(keys),
        ordered_(ordered && context.threads() > 1),
        context_(context),
        chunk_bytes_(std::min<int64_t>(context.worker_memory() / 8, 64 << 20)),
        ripe_bytes_(context.worker_memory() * 8),
        index_(std::move(keys)),
        sorter_(*maker.encoding().schema(), ScratchFolderFor(maker.folder())),
        allowance_(chunk_bytes_) {}

  std::unique_ptr<Writer> Open() override { return std::make_unique<Worker>(*this); }

  arrow::Status Finish() override {
    std::vector<Pile> piles;
    for (Pile& bucket : buckets_) {
      if (!bucket.pieces.empty()) piles.push_back(TakeSettled(bucket));
    }
    std::ranges::sort(piles, std::greater(), &Pile::bytes);
    std::atomic<size_t> next = 0;
    const int threads = std::min(context_.threads(), static_cast<int>(piles.size()));
    return RunTogether(context_, threads, [&](int) {
      BlockBuilder builder = NewBuilder();
      for (size_t i = next++; i < piles.size(); i = next++) {
        ARROW_RETURN_NOT_OK(WritePile(std::move(piles[i]), kBuckets, builder));
      }
      return arrow::Status::OK();
    });
  }

 private:
  // Gathers batches until there are enough rows to give each bucket a worthwhile piece.
  class Worker final : public Writer {
   public:
    explicit Worker(PartitionWriters& shared) : shared_(shared) {}

    arrow::Status BeginSegment(int64_t number) override {
      if (shared_.ordered_) segment_ = number;
      return arrow::Status::OK();
    }

    arrow::Status Write(const BatchPtr& batch) override {
      chunk_.push_back(batch);
      // Each row is about to get its partition's number and its place in the order.
      bytes_ += BatchBytes(*batch) + batch->num_rows() * 16;
      return bytes_ < shared_.ChunkBytes() ? arrow::Status::OK() : Flush();
    }

    arrow::Status EndSegment() override {
      if (!shared_.ordered_) return arrow::Status::OK();
      ARROW_RETURN_NOT_OK(Flush());
      shared_.EndSegment(segment_);
      return arrow::Status::OK();
    }

    arrow::Result<Receipt> Finish() override {
      ARROW_RETURN_NOT_OK(Flush());
      return Receipt();
    }

   private:
    arrow::Status Flush() {
      bytes_ = 0;
      if (chunk_.empty()) return arrow::Status::OK();
      return shared_.AddChunk(std::exchange(chunk_, {}), segment_);
    }

    PartitionWriters& shared_;
    int64_t segment_ = 0;
    arrow::RecordBatchVector chunk_;
    int64_t bytes_ = 0;
  };

  // With few partitions this is a single batch, which is then sorted while it is in the cache.
  int64_t ChunkBytes() const {
    constexpr int64_t kPieceBytes = 64 << 10;
    return std::min(std::min(index_.size(), kBuckets) * kPieceBytes, chunk_bytes_);
  }

  BlockBuilder NewBuilder() const { return {maker_.encoding(), context_.worker_memory() / 4}; }

  arrow::Status AddChunk(arrow::RecordBatchVector chunk, int64_t segment) {
    ARROW_ASSIGN_OR_RAISE(const auto partitions, index_.Assign(chunk));
    for (BatchPtr& batch : chunk) batch = FileColumnsOf(*batch);
    ARROW_ASSIGN_OR_RAISE(auto pieces, sorter_.Sort(std::move(chunk), partitions, 1, allowance_));
    std::unique_lock lock(mutex_);
    for (Piece& piece : pieces) {
      piece.segment = segment;
      buckets_[piece.bucket].Add(std::move(piece));
    }
    std::optional<Pile> ripe = TakeRipePile();
    lock.unlock();
    if (!ripe) return arrow::Status::OK();
    BlockBuilder builder = NewBuilder();
    return WritePile(std::move(*ripe), kBuckets, builder);
  }

  void EndSegment(int64_t segment) {
    const std::lock_guard lock(mutex_);
    ended_.insert(segment);
    while (ended_.erase(head_) > 0) ++head_;
  }

  // Drops the keys' columns, or a piece's last one.
  BatchPtr FileColumnsOf(const arrow::RecordBatch& batch, bool is_piece = false) const {
    arrow::ArrayDataVector columns;
    for (int i = 0; i < batch.num_columns(); ++i) {
      const bool dropped = is_piece ? i + 1 == batch.num_columns() : IsInPath(keys_, i);
      if (!dropped) columns.push_back(batch.column_data(i));
    }
    return arrow::RecordBatch::Make(maker_.encoding().schema(), batch.num_rows(),
                                    std::move(columns));
  }

  std::optional<Pile> TakeRipePile() {
    const int32_t partitions = index_.size();
    for (int32_t i = 0; i < std::min(partitions, kBuckets); ++i) {
      const int64_t enough = ripe_bytes_ * ((partitions - i + kBuckets - 1) / kBuckets);
      if (buckets_[i].bytes < enough) continue;
      int64_t settled = 0;
      for (const Piece& piece : buckets_[i].pieces)
        settled += piece.segment <= head_ ? piece.bytes : 0;
      if (settled >= enough) return TakeSettled(buckets_[i]);
    }
    return std::nullopt;
  }

  // Takes the pieces before which no more can come.
  Pile TakeSettled(Pile& bucket) {
    std::ranges::stable_sort(bucket.pieces, {}, &Piece::segment);
    Pile settled{.series = maker_.NewSeries()};
    Pile all = std::exchange(bucket, {});
    for (Piece& piece : all.pieces) {
      (piece.segment <= head_ ? settled : bucket).Add(std::move(piece));
    }
    return settled;
  }

  // `digit` is the next to tell the pile's partitions apart by.
  arrow::Status WritePile(Pile pile, int32_t digit, BlockBuilder& builder) {
    const int32_t partition = pile.pieces[0].partition;
    const auto same = [&](const Piece& piece) { return piece.partition == partition; };
    if (partition != Piece::kMixed && std::ranges::all_of(pile.pieces, same)) {
      return WritePartition(std::move(pile), partition, builder);
    }
    const int64_t series = pile.series;
    ARROW_ASSIGN_OR_RAISE(auto smaller, Divide(std::move(pile), digit));
    for (Pile& next : smaller) {
      next.series = series;
      if (!next.pieces.empty())
        ARROW_RETURN_NOT_OK(WritePile(std::move(next), digit * kBuckets, builder));
    }
    return arrow::Status::OK();
  }

  arrow::Result<std::vector<Pile>> Divide(Pile pile, int32_t digit) {
    std::vector<Pile> smaller(kBuckets);
    std::atomic<int64_t> allowance = chunk_bytes_;
    for (auto piece = pile.pieces.begin(); piece != pile.pieces.end();) {
      ARROW_RETURN_NOT_OK(context_.CheckStop());
      arrow::RecordBatchVector chunk;
      arrow::ArrayVector numbers;
      for (int64_t bytes = 0; piece != pile.pieces.end() && bytes < chunk_bytes_; ++piece) {
        bytes += piece->bytes;
        ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, sorter_.Take(std::move(*piece)));
        numbers.push_back(rows->column(rows->num_columns() - 1));
        chunk.push_back(rows);
      }
      ARROW_ASSIGN_OR_RAISE(const auto joined, JoinArrays(std::exchange(numbers, {})));
      const auto partitions = std::static_pointer_cast<arrow::Int32Array>(joined);
      ARROW_ASSIGN_OR_RAISE(auto pieces,
                            sorter_.Sort(std::move(chunk), partitions, digit, allowance));
      for (Piece& sorted : pieces) smaller[sorted.bucket].Add(std::move(sorted));
    }
    return smaller;
  }

  arrow::Status WritePartition(Pile pile, int32_t partition, BlockBuilder& builder) {
    PartSeries series(maker_, pile.series, index_.Folders(partition));
    for (Piece& piece : pile.pieces) {
      ARROW_RETURN_NOT_OK(context_.CheckStop());
      ARROW_ASSIGN_OR_RAISE(const BatchPtr rows, sorter_.Take(std::move(piece)));
      ARROW_RETURN_NOT_OK(builder.Write(FileColumnsOf(*rows, /*is_piece=*/true), series));
    }
    ARROW_RETURN_NOT_OK(builder.Flush(series));
    return series.EndPart();
  }

  PartMaker& maker_;
  const std::vector<PartitionKey> keys_;
  const bool ordered_;  // Otherwise all pieces count as of segment 0.
  Context& context_;
  const int64_t chunk_bytes_;
  const int64_t ripe_bytes_;  // For each partition.
  PartitionIndex index_;
  BucketSorter sorter_;
  std::atomic<int64_t> allowance_;

  std::mutex mutex_;
  std::array<Pile, kBuckets> buckets_;
  int64_t head_ = 0;  // The earliest segment that has not ended.
  std::set<int64_t> ended_;
};

}  // namespace

std::unique_ptr<Writers> WritePartitions(PartMaker& maker, std::vector<PartitionKey> keys,
                                         bool ordered, Context& context) {
  return std::make_unique<PartitionWriters>(maker, std::move(keys), ordered, context);
}

bool IsInPath(const std::vector<PartitionKey>& keys, int index) {
  return std::ranges::any_of(keys, [&](const PartitionKey& key) {
    return key.index == index && key.part == DatePart::kNone;
  });
}

}  // namespace bowshot::files
