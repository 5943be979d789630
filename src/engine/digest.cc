#include "engine/digest.h"

#include <limits>
#include <mutex>
#include <utility>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "core/cast.h"
#include "core/strings.h"
#include "core/types.h"
#include "engine/pipeline.h"
#include "engine/reading.h"
#include "engine/value_hash.h"

namespace bowshot {
namespace {

void Add(Digest::Column& total, const Digest::Column& part) {
  total.sum += part.sum;
  total.nulls += part.nulls;
  if (total.misfit.empty()) total.misfit = part.misfit;
}

class Digesting final : public Sink {
 public:
  Digesting(arrow::FieldVector compared, Digest& digest, std::unique_ptr<Sink> next)
      : compared_(std::move(compared)), digest_(digest), next_(std::move(next)) {
    digest_ = {.columns = std::vector<Digest::Column>(compared_.size())};
  }

  arrow::Result<std::unique_ptr<Writer>> OpenWriter() override {
    ARROW_ASSIGN_OR_RAISE(auto next, next_ ? next_->OpenWriter() : std::unique_ptr<Writer>());
    return std::make_unique<Tee>(*this, std::move(next));
  }

  arrow::Status Commit(std::span<const Receipt> receipts, const StagedCheck& check) override {
    return next_ ? next_->Commit(receipts, check) : arrow::Status::OK();
  }

 private:
  class Tee final : public Writer {
   public:
    Tee(Digesting& sink, std::unique_ptr<Writer> next) : sink_(sink), next_(std::move(next)) {}

    arrow::Status BeginSegment(int64_t number) override {
      return next_ ? next_->BeginSegment(number) : arrow::Status::OK();
    }
    arrow::Status Write(const std::shared_ptr<arrow::RecordBatch>& batch) override {
      if (positions_.empty()) {
        ARROW_ASSIGN_OR_RAISE(positions_, sink_.Locate(*batch->schema()));
      }
      sink_.Absorb(*batch, positions_);
      return next_ ? next_->Write(batch) : arrow::Status::OK();
    }
    arrow::Status EndSegment() override {
      return next_ ? next_->EndSegment() : arrow::Status::OK();
    }
    arrow::Result<Receipt> Finish() override { return next_ ? next_->Finish() : Receipt(); }

   private:
    Digesting& sink_;
    const std::unique_ptr<Writer> next_;
    std::vector<int> positions_;
  };

  arrow::Result<std::vector<int>> Locate(const arrow::Schema& schema) const {
    std::vector<int> positions;
    for (int i = 0; i < std::ssize(compared_); ++i) {
      const std::string& name = compared_[i]->name();
      // Names may repeat.
      const bool in_place = i < schema.num_fields() && schema.field(i)->name() == name;
      const auto position = in_place ? i : FindColumn(schema.fields(), name);
      if (!position) return arrow::Status::Invalid("column ", Quote(name), " is missing");
      positions.push_back(*position);
    }
    return positions;
  }

  void Absorb(const arrow::RecordBatch& batch, const std::vector<int>& positions) {
    std::vector<Digest::Column> columns(compared_.size());
    std::vector<uint64_t> rows(batch.num_rows());
    for (size_t i = 0; i < compared_.size(); ++i) {
      const arrow::Field& field = *compared_[i];
      const auto values =
          CastExactly(batch.column(positions[i]), PlainType(field.type()), field.name());
      if (!values.ok()) {
        columns[i].misfit = values.status().message();
        continue;
      }
      columns[i].nulls = (*values)->null_count();
      const std::vector<uint64_t> hashes = HashValues(**values);
      for (size_t row = 0; row < rows.size(); ++row) {
        columns[i].sum += hashes[row];
        rows[row] = Fold(rows[row], hashes[row]);
      }
    }
    const std::lock_guard lock(mutex_);
    digest_.rows += batch.num_rows();
    for (const uint64_t row : rows) digest_.row_sum += row;
    for (size_t i = 0; i < columns.size(); ++i) Add(digest_.columns[i], columns[i]);
  }

  const arrow::FieldVector compared_;
  std::mutex mutex_;
  Digest& digest_;
  const std::unique_ptr<Sink> next_;
};

std::string Sides(int64_t source, int64_t target, const std::string& what) {
  return std::to_string(source) + " " + what + " in the source, " + std::to_string(target) +
         " in the target";
}

}  // namespace

std::unique_ptr<Sink> DigestingSink(arrow::FieldVector compared, Digest& digest,
                                    std::unique_ptr<Sink> next) {
  return std::make_unique<Digesting>(std::move(compared), digest, std::move(next));
}

arrow::Result<Digest> DigestOf(Context& context, const Pass& pass,
                               const arrow::FieldVector& compared) {
  Digest digest;
  Digesting sink(compared, digest, nullptr);
  ARROW_RETURN_NOT_OK(Stage(context, pass, pass.schema, sink, std::numeric_limits<int>::max()));
  return digest;
}

Comparison Compare(const arrow::FieldVector& compared, const Digest& source, const Digest& target) {
  Comparison result{.source_rows = source.rows, .target_rows = target.rows};
  if (source.rows != target.rows) {
    // Every column's sum differs too, which says nothing more.
    result.differences.push_back({"", Sides(source.rows, target.rows, "rows")});
    return result;
  }
  for (size_t i = 0; i < compared.size(); ++i) {
    const Digest::Column& a = source.columns[i];
    const Digest::Column& b = target.columns[i];
    std::string reason = a.misfit.empty() ? b.misfit : a.misfit;
    if (reason.empty() && a.nulls != b.nulls) reason = Sides(a.nulls, b.nulls, "NULLs");
    if (reason.empty() && a.sum != b.sum) reason = "values differ";
    if (!reason.empty()) result.differences.push_back({compared[i]->name(), reason});
  }
  if (result.differences.empty() && source.row_sum != target.row_sum) {
    result.differences.push_back({"", "each column has the same values, but in different rows"});
  }
  return result;
}

}  // namespace bowshot
