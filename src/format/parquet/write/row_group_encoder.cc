#include "format/parquet/write/row_group_encoder.h"

#include <algorithm>
#include <utility>

#include <arrow/array/data.h>
#include <arrow/record_batch.h>

#include "format/parquet/write/chunk_encoder.h"

namespace bowshot::parquet_format {
namespace {

// A piece of a column passes through the shredder and its encoders within the cache.
constexpr int64_t kMaxPieceRows = 4096;
// A step takes every column forward before the row group's size is looked at again. Long
// steps keep a column's dictionary in the cache; the last may overshoot by its share of the group.
constexpr int64_t kMaxStepRows = 65536;
constexpr int64_t kLeastStepShare = 8;
// A page holds whole rows, and 2 GiB after a compression that may fail to shrink it.
constexpr int64_t kMaxValueBytes = int64_t{1536} << 20;

constexpr int64_t kLeastPageBytes = 4 << 10;
constexpr int64_t kLeastDictionaryBytes = 64 << 10;
constexpr int64_t kMostDictionaryBytes = 1 << 20;

// Halves `rows` until they weigh no more than `limit`, or one is left.
template <typename Weight>
int64_t RowsWithin(int64_t limit, int64_t rows, const Weight& weight) {
  while (rows > 1 && weight(rows) > limit) rows /= 2;
  return rows;
}

}  // namespace

// The encoders of one row group.
class RowGroupEncoder::Columns {
 public:
  Columns(const Layout& layout, int64_t memory)
      : layout_(layout),
        memory_(memory),
        // Staging takes about a quarter of the memory, however many columns share it.
        workspace_(
            layout.options,
            std::min(layout.options.page_bytes, std::max(Share(memory / 4), kLeastPageBytes)),
            std::clamp(Share(memory), kLeastDictionaryBytes, kMostDictionaryBytes)),
        serializer_(layout),
        shredder_(layout, [this](int leaf, const DataPtr& array, const Entries& entries) {
          AddLeaf(*chunks_[leaf], array, entries);
        }) {
    for (const Leaf& leaf : layout.leaves) {
      chunks_.push_back(std::make_unique<ChunkEncoder>(leaf, workspace_, serializer_));
      held_ += chunks_.back()->memory();
    }
  }

  // Encodes at least one and at most `rows` rows, and returns how many.
  int64_t Step(const arrow::ArrayDataVector& arrays, int64_t first, int64_t rows) {
    const int64_t bytes = std::max((memory_ - held_) / 2, memory_ / kLeastStepShare);
    rows = RowsWithin(bytes, std::min(rows, kMaxStepRows), [&](int64_t count) {
      int64_t weight = 0;
      for (size_t i = 0; i < arrays.size(); ++i) {
        weight += Weight(layout_.columns[i], *arrays[i], first, count);
      }
      return weight;
    });
    for (size_t i = 0; i < arrays.size(); ++i) {
      AddColumn(layout_.columns[i], arrays[i], first, first + rows);
    }
    return rows;
  }

  bool full() const { return workspace_.overdrawn; }

  int64_t estimated_bytes() const {
    int64_t bytes = 0;
    for (const auto& chunk : chunks_) bytes += chunk->estimated_bytes();
    return bytes;
  }

  void Finish(std::vector<Chunk>& finished) {
    workspace_.overdrawn = false;  // Each column's memory is freed before the next is finished.
    for (auto& chunk : chunks_) {
      finished.push_back(chunk->Finish());
      chunk.reset();
    }
  }

 private:
  int64_t Share(int64_t bytes) const { return bytes / std::ssize(layout_.leaves); }

  int64_t Weight(const Node& column, const arrow::ArrayData& array, int64_t first,
                 int64_t rows) const {
    return Weigh(column, array, first, rows, /*expand_keys=*/!layout_.options.dictionary);
  }

  void AddLeaf(ChunkEncoder& chunk, const DataPtr& array, const Entries& entries) {
    held_ -= chunk.memory();
    chunk.Add(array, entries, piece_rows_);
    held_ += chunk.memory();
    workspace_.overdrawn |= held_ >= memory_;
  }

  void AddColumn(const Node& column, const DataPtr& array, int64_t first, int64_t end) {
    for (int64_t most = kMaxPieceRows; first < end; first += piece_rows_) {
      const auto weight = [&](int64_t rows) { return Weight(column, *array, first, rows); };
      piece_rows_ = RowsWithin(workspace_.page_bytes / 4, std::min(most, end - first), weight);
      if (piece_rows_ == 1 && weight(1) > kMaxValueBytes) {
        OrThrow(arrow::Status::Invalid("column \"", layout_.leaves[column.leaf].column,
                                       "\" holds a value of more than 1.5 GiB, which no Parquet "
                                       "page can. Leave it out with --select or --where."));
      }
      shredder_.Shred(column, array, first, piece_rows_);
      most = std::min(piece_rows_ * 2, kMaxPieceRows);
    }
  }

  const Layout& layout_;
  const int64_t memory_;
  int64_t held_ = 0;
  Workspace workspace_;
  PageSerializer serializer_;
  Shredder shredder_;
  std::vector<std::unique_ptr<ChunkEncoder>> chunks_;
  int64_t piece_rows_ = 0;
};

RowGroupEncoder::RowGroupEncoder(std::shared_ptr<const Layout> layout, int64_t memory)
    : layout_(std::move(layout)), memory_(std::min(memory, layout_->options.row_group_bytes)) {}

RowGroupEncoder::~RowGroupEncoder() = default;

arrow::Result<int64_t> RowGroupEncoder::Add(const std::shared_ptr<arrow::RecordBatch>& batch) {
  return Guarded([&]() -> arrow::Result<int64_t> {
    int64_t done = 0;
    while (!full_ && done < batch->num_rows()) {
      if (!columns_) columns_ = std::make_unique<Columns>(*layout_, memory_);
      const int64_t room = layout_->options.row_group_rows - group_.rows;
      const int64_t taken =
          columns_->Step(batch->column_data(), done, std::min(batch->num_rows() - done, room));
      done += taken;
      group_.rows += taken;
      full_ = taken == room || columns_->full();
    }
    return done;
  });
}

int64_t RowGroupEncoder::bytes() const {
  return columns_ ? columns_->estimated_bytes() : group_.bytes();
}

arrow::Status RowGroupEncoder::Seal() {
  return Guarded([&] {
    if (const auto columns = std::move(columns_)) columns->Finish(group_.chunks);
    full_ = true;
    return arrow::Status::OK();
  });
}

std::shared_ptr<arrow::Buffer> RowGroupEncoder::TakeSealed() {
  const auto flat = Guarded([&] { return arrow::Result(group_.Flatten(layout_->options.pool)); });
  full_ = !flat.ok();
  return flat.ok() ? *flat : nullptr;
}

void RowGroupEncoder::PutSealed(std::shared_ptr<arrow::Buffer> bytes) {
  group_ = RowGroup::Unflatten(bytes);
  full_ = true;
}

RowGroup RowGroupEncoder::Take() {
  full_ = false;
  return std::exchange(group_, {});
}

}  // namespace bowshot::parquet_format
