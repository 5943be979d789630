#include "format/parquet/read/source.h"

#include <algorithm>
#include <limits>
#include <sstream>
#include <utility>

#include <arrow/record_batch.h>

#include "core/context.h"
#include "core/error.h"
#include "format/parquet/errors.h"
#include "format/parquet/read/int96.h"
#include "format/parquet/read/row_group_reader.h"

namespace bowshot::parquet_format {
namespace {

constexpr int64_t kAllRows = std::numeric_limits<int64_t>::max();
// Each part of a row group walks the page headers before it.
constexpr int64_t kMostParts = 64;

// Runs `call` and has its errors name the file.
template <typename Call>
auto InFile(const InputFile& file, const Call& call) -> decltype(call()) {
  auto result = Guarded(call);
  const arrow::Status status = arrow::ToStatus(result);
  if (status.ok()) return result;
  return Within(file.name, status);
}

// What a split reads: whole row groups, or some rows of one.
struct Extent {
  static Extent Of(const Split& split) {
    Extent extent;
    std::istringstream token(split.token);
    token >> extent.first_row >> extent.end_row;
    for (int group = 0; token >> group;) extent.groups.push_back(group);
    return extent;
  }

  Split ToSplit(int64_t bytes) const {
    using std::to_string;
    Split split{.token = to_string(first_row) + " " + to_string(end_row), .bytes = bytes};
    for (const int group : groups) split.token += " " + to_string(group);
    split.label = groups.size() == 1
                      ? "row group " + to_string(groups[0])
                      : "row groups " + to_string(groups[0]) + " to " + to_string(groups.back());
    if (end_row != kAllRows) {
      split.label += ", rows " + to_string(first_row) + " to " + to_string(end_row - 1);
    }
    return split;
  }

  std::vector<int> groups;
  int64_t first_row = 0;
  int64_t end_row = kAllRows;
};

class SplitReader : public BatchReader {
 public:
  SplitReader(const InputFile& file, const Footer& footer, const Columns& columns, Extent extent,
              const Context& context)
      : file_(file),
        footer_(footer),
        columns_(columns),
        extent_(std::move(extent)),
        batch_bytes_(context.batch_bytes()),
        fetcher_(file, footer, extent_.groups, columns.leaves, context.worker_memory() / 4) {}

  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Next() override {
    return InFile(file_, [&]() -> arrow::Result<std::shared_ptr<arrow::RecordBatch>> {
      while (true) {
        if (auto batch = group_ ? group_->Next() : nullptr) return batch;
        group_.reset();
        if (next_group_ == extent_.groups.size()) return nullptr;
        group_.emplace(footer_, columns_, fetcher_, extent_.groups[next_group_++],
                       extent_.first_row, extent_.end_row, batch_bytes_);
      }
    });
  }

 private:
  const InputFile& file_;
  const Footer& footer_;
  const Columns& columns_;
  const Extent extent_;
  const int64_t batch_bytes_;
  ChunkFetcher fetcher_;
  std::optional<RowGroupReader> group_;
  size_t next_group_ = 0;
};

class ParquetSource : public Source {
 public:
  ParquetSource(InputFile file, const ReadRequest& request, const Context& context)
      : file_(std::move(file)),
        request_{.columns = request.columns,
                 .predicate = request.predicate,
                 .dictionaries = request.dictionaries},
        context_(context),
        footer_(Footer::Read(file_)),
        columns_(Columns::Choose(*footer_.metadata, request_)) {}

  std::shared_ptr<arrow::Schema> schema() const override { return columns_.schema; }

  SourceTraits traits() const override {
    return {.ordered = true,
            .guessed = !surveyed_ && !columns_.int96_units.empty(),
            .lanes = {.bulk = "Parquet"}};
  }

  arrow::Result<ReadPlan> Plan(Lane /*lane*/, const std::optional<KeyRange>& /*range*/) override {
    return InFile(file_, [&]() -> arrow::Result<ReadPlan> { return ReadPlan{Splits()}; });
  }

  arrow::Result<std::unique_ptr<BatchReader>> Open(const Split& split) override {
    return InFile(file_, [&]() -> arrow::Result<std::unique_ptr<BatchReader>> {
      return std::make_unique<SplitReader>(file_, footer_, columns_, Extent::Of(split), context_);
    });
  }

  arrow::Status Survey() override {
    return InFile(file_, [&] {
      auto units = columns_.int96_units;
      for (auto& [leaf, unit] : units) unit = SurveyLeaf(leaf);
      columns_ = Columns::Choose(*footer_.metadata, request_, std::move(units));
      surveyed_ = true;
      return arrow::Status::OK();
    });
  }

 private:
  // Returns the row groups that may hold wanted rows.
  std::vector<int> Groups() const {
    std::vector<int> groups;
    for (int index = 0; index < footer_.metadata->num_row_groups(); ++index) {
      const auto group = footer_.metadata->RowGroup(index);
      if (group->num_rows() < 0) ThrowDamaged("a row group has a negative number of rows");
      if (group->num_rows() == 0) continue;
      if (!request_.predicate || columns_.MayMatch(*group, *request_.predicate)) {
        groups.push_back(index);
      }
    }
    return groups;
  }

  // A part reads the dictionaries and its first pages again, so a remote file is never cut, and
  // rows within lists cannot be found without decoding them.
  int64_t PartsOf(int64_t rows, int64_t bytes) const {
    const bool may_cut = context_.threads() > 1 && !file_.remote &&
                         std::ranges::all_of(columns_.columns, &Column::flat);
    const int64_t parts = std::min({bytes / context_.segment_bytes(), kMostParts, rows});
    return may_cut && parts >= 2 ? parts : 1;
  }

  std::vector<Split> Splits() const {
    std::vector<Split> splits;
    Extent whole_groups;
    int64_t whole_bytes = 0;
    const auto end_split = [&] {
      if (whole_groups.groups.empty()) return;
      splits.push_back(std::exchange(whole_groups, {}).ToSplit(std::exchange(whole_bytes, 0)));
    };
    for (const int index : Groups()) {
      const auto group = footer_.metadata->RowGroup(index);
      const int64_t rows = group->num_rows();
      const int64_t bytes = columns_.Bytes(*group);
      if (whole_bytes + bytes > context_.segment_bytes()) end_split();
      const int64_t parts = PartsOf(rows, bytes);
      if (parts == 1) {
        whole_groups.groups.push_back(index);
        whole_bytes += bytes;
        continue;
      }
      for (int64_t part = 0; part < parts; ++part) {
        const int64_t end = part + 1 == parts ? rows : rows / parts * (part + 1);
        splits.push_back(Extent{{index}, rows / parts * part, end}.ToSplit(bytes / parts));
      }
    }
    end_split();
    return splits;
  }

  arrow::TimeUnit::type SurveyLeaf(int leaf) const {
    const std::vector<int> groups = Groups();
    ChunkFetcher fetcher(file_, footer_, groups, {&leaf, 1}, context_.worker_memory());
    Int96Survey survey(*footer_.metadata->schema()->Column(leaf));
    for (const int group : groups) {
      OrThrow(context_.CheckStop());
      survey.Add(*fetcher.OpenPages(*footer_.metadata->RowGroup(group), leaf));
    }
    return survey.unit();
  }

  const InputFile file_;
  const ReadRequest request_;
  const Context& context_;
  const Footer footer_;
  Columns columns_;
  bool surveyed_ = false;
};

}  // namespace

arrow::Result<std::unique_ptr<Source>> OpenSource(const InputFile& file, const ReadRequest& request,
                                                  Context& context) {
  return InFile(file, [&]() -> arrow::Result<std::unique_ptr<Source>> {
    return std::make_unique<ParquetSource>(file, request, context);
  });
}

}  // namespace bowshot::parquet_format
