#include "connector/file/read/file_set.h"

#include <algorithm>
#include <mutex>
#include <set>
#include <utility>

#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include "connector/file/hive.h"
#include "connector/file/read/member.h"
#include "connector/file/read/path_columns.h"
#include "connector/file/read/unite.h"
#include "core/cast.h"
#include "core/context.h"
#include "core/error.h"
#include "core/strings.h"
#include "core/types.h"

namespace bowshot::files {
namespace {

using BatchPtr = std::shared_ptr<arrow::RecordBatch>;
using Members = std::vector<Member*>;

constexpr size_t kFilesKeptOpen = 32;

// Where a column of the set comes from, in one file.
struct Origin {
  int position = -1;
  std::shared_ptr<arrow::Scalar> constant;  // If the file lacks the column. Null for NULL.
  bool is_guess = false;                    // The cast may miss.
};

// Gives the batches of one file the schema of the set.
class MemberReader final : public BatchReader {
 public:
  // Without origins, the columns are right as they are.
  MemberReader(std::unique_ptr<BatchReader> reader, std::shared_ptr<arrow::Schema> schema,
               std::vector<Origin> origins, const std::string& name)
      : reader_(std::move(reader)),
        schema_(std::move(schema)),
        origins_(std::move(origins)),
        name_(name) {}

  arrow::Result<BatchPtr> Next() override {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr batch, reader_->Next());
    if (!batch) return nullptr;
    if (origins_.empty()) {
      return arrow::RecordBatch::Make(schema_, batch->num_rows(), batch->column_data());
    }
    arrow::ArrayVector columns;
    for (int i = 0; i < schema_->num_fields(); ++i) {
      const auto column = Column(*batch, origins_[i], *schema_->field(i));
      ARROW_RETURN_NOT_OK(Within(name_, column.status()));
      columns.push_back(*column);
    }
    return arrow::RecordBatch::Make(schema_, batch->num_rows(), std::move(columns));
  }

 private:
  static arrow::Result<std::shared_ptr<arrow::Array>> Column(const arrow::RecordBatch& batch,
                                                             const Origin& origin,
                                                             const arrow::Field& field) {
    if (origin.constant) return arrow::MakeArrayFromScalar(*origin.constant, batch.num_rows());
    if (origin.position < 0) return arrow::MakeArrayOfNull(field.type(), batch.num_rows());
    auto cast = CastExactly(batch.column(origin.position), field.type(), field.name());
    if (!origin.is_guess || !cast.status().IsInvalid()) return cast;
    return GuessMissed("column " + Quote(field.name()) + " has a number that no double holds");
  }

  const std::unique_ptr<BatchReader> reader_;
  const std::shared_ptr<arrow::Schema> schema_;
  const std::vector<Origin> origins_;
  const std::string& name_;
};

class FileSet final : public Source {
 public:
  FileSet(const ReadRequest& request, Context& context)
      : request_(std::make_shared<ReadRequest>(request)), context_(context) {}

  arrow::Status Open(Listing listing) {
    resources_ = std::move(listing.resources);
    remote_ = listing.files[0].input.remote;
    const auto add = [&](size_t file) {
      return members_
          .emplace_back(
              std::make_unique<Member>(listing.files[file], listing.format, file, context_))
          .get();
    };
    // Only a file can tell the types of the path's columns, and pruning needs them.
    ARROW_RETURN_NOT_OK(Inspect({add(0)}));
    ARROW_ASSIGN_OR_RAISE(paths_,
                          PathColumns::Of(listing.files, *members_[0]->schema(), *request_));
    Members others;
    for (size_t file = 1; file < listing.files.size(); ++file) {
      if (IsWanted(file)) others.push_back(add(file));
    }
    metadata_ = members_[0]->schema()->metadata();
    if (!IsWanted(0) && !others.empty()) members_.erase(members_.begin());
    ARROW_RETURN_NOT_OK(Inspect(others));
    return Settle();
  }

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  SourceTraits traits() const override {
    SourceTraits traits{.resources = resources_,
                        .ordered = true,
                        .guessed = !surveyed_ && !maybe_doubles_.empty(),
                        .lanes = members_[0]->traits().lanes};
    for (const auto& member : members_) {
      traits.guessed |= member->traits().guessed;
      traits.open_ended |= member->traits().open_ended;
    }
    return traits;
  }

  arrow::Result<ReadPlan> Plan(Lane /*lane*/, const std::optional<KeyRange>& /*range*/) override {
    ReadPlan plan;
    for (size_t i = 0; i < members_.size(); ++i) {
      const Member& member = *members_[i];
      if (!IsWanted(member.number())) continue;
      for (const Split& split : member.splits()) {
        plan.splits.push_back(
            {std::to_string(i) + ':' + split.token,
             members_.size() > 1 ? member.name() + ": " + split.label : split.label, split.bytes,
             member.file().origin, member.file().modified});
      }
    }
    return plan;
  }

  arrow::Result<std::unique_ptr<BatchReader>> Open(const Split& split) override {
    const size_t colon = split.token.find(':');
    const int64_t index = ParseInteger(split.token.substr(0, colon)).value_or(-1);
    if (index < 0 || index >= std::ssize(members_) || members_[index]->splits().empty()) {
      return arrow::Status::Invalid("the split is not of this source");
    }
    Member& member = *members_[index];
    ARROW_ASSIGN_OR_RAISE(auto reader,
                          member.Read({split.token.substr(colon + 1), split.label, split.bytes}));
    ARROW_ASSIGN_OR_RAISE(auto origins, OriginsIn(member));
    return std::make_unique<MemberReader>(std::move(reader), schema_, std::move(origins),
                                          member.name());
  }

  arrow::Status Survey() override {
    surveyed_ = true;
    ARROW_RETURN_NOT_OK(Inspect(Select([](const Member& member) {
      return member.traits().guessed || member.traits().open_ended;
    })));
    ARROW_RETURN_NOT_OK(Settle());
    ARROW_ASSIGN_OR_RAISE(const arrow::FieldVector texts, FindMisfitDoubles());
    return texts.empty() ? arrow::Status::OK() : Declare(texts);
  }

 private:
  bool IsWanted(size_t file) const {
    return !request_->predicate || paths_.MayMatch(*request_->predicate, file);
  }

  template <typename Test>
  Members Select(Test test) const {
    Members selected;
    for (const auto& member : members_) {
      if (test(*member)) selected.push_back(member.get());
    }
    return selected;
  }

  arrow::Status Inspect(const Members& members) {
    const size_t last_kept = members_[std::min(members_.size(), kFilesKeptOpen) - 1]->number();
    KnownShapes known;
    return ForEachFile(remote_, context_, members.size(), [&](size_t i) {
      return members[i]->Inspect(request_, surveyed_, members[i]->number() <= last_kept, known);
    });
  }

  arrow::Status Settle() {
    std::vector<FileSchema> schemas;
    schemas.reserve(members_.size());
    for (const auto& member : members_) {
      schemas.push_back({member->name(), member->schema().get(), member->from_text(),
                         member->file().kind.format->untyped});
    }
    ARROW_ASSIGN_OR_RAISE(Union united, Unite(schemas, request_->declared));
    if (!united.to_declare.empty()) return Declare(united.to_declare);
    maybe_doubles_ = std::move(united.maybe_doubles);
    paths_.AddTo(united.fields);
    const auto schema = arrow::schema(std::move(united.fields), metadata_);
    return RecordRemovedColumns(schema, {}).Value(&schema_);
  }

  // Reads the files of text that guessed these columns otherwise with the types given.
  arrow::Status Declare(const arrow::FieldVector& fields) {
    auto request = std::make_shared<ReadRequest>(*request_);
    request->declared.insert(request->declared.end(), fields.begin(), fields.end());
    request_ = std::move(request);
    ARROW_RETURN_NOT_OK(Inspect(Select([&](const Member& member) {
      return member.from_text() && std::ranges::any_of(fields, [&](const auto& field) {
               const auto own = member.schema()->GetFieldByName(field->name());
               return own && !own->type()->Equals(field->type());
             });
    })));
    return Settle();
  }

  arrow::Result<std::vector<Origin>> OriginsIn(const Member& member) const {
    std::vector<Origin> origins;
    if (member.schema()->Equals(*schema_)) return origins;
    for (const int position : PositionsIn(*member.schema(), schema_->fields())) {
      const arrow::Field& field = *schema_->field(static_cast<int>(origins.size()));
      Origin& origin = origins.emplace_back(position);
      origin.is_guess = std::ranges::count(maybe_doubles_, field.name()) > 0;
      if (position >= 0) continue;
      ARROW_ASSIGN_OR_RAISE(const auto value, paths_.Value(field.name(), member.number()));
      if (!value || !value->is_valid) continue;
      ARROW_ASSIGN_OR_RAISE(origin.constant, CastExactly(*value, field.type(), field.name()));
    }
    return origins;
  }

  // Returns as fields of text those of `maybe_doubles_` that have a value which no double holds.
  arrow::Result<arrow::FieldVector> FindMisfitDoubles() {
    const auto doubtful = [&](const Member& member, const std::string& name) {
      const auto own = member.schema()->GetFieldByName(name);
      return own && !arrow::is_floating(own->type()->id());
    };
    const Members members = Select([&](const Member& member) {
      return std::ranges::any_of(maybe_doubles_,
                                 [&](auto& name) { return doubtful(member, name); });
    });
    std::mutex mutex;
    std::set<std::string> misfits;
    const auto look_at = [&](const BatchPtr& batch) {
      for (const std::string& name : maybe_doubles_) {
        const auto column = batch->GetColumnByName(name);
        if (!column || CastExactly(column, arrow::float64(), name).ok()) continue;
        const std::lock_guard lock(mutex);
        misfits.insert(name);
      }
      return context_.CheckStop();
    };
    ARROW_RETURN_NOT_OK(ForEachFile(/*wait=*/false, context_, members.size(), [&](size_t i) {
      for (const Split& split : members[i]->splits()) {
        ARROW_RETURN_NOT_OK(ForEachBatch(members[i]->Read(split), look_at));
      }
      return arrow::Status::OK();
    }));
    ARROW_RETURN_NOT_OK(Inspect(members));  // A source is read only once after each plan.
    arrow::FieldVector texts;
    for (const std::string& name : misfits) texts.push_back(arrow::field(name, arrow::utf8()));
    return texts;
  }

  // Gains the types that the files' differing guesses are settled on.
  std::shared_ptr<const ReadRequest> request_;
  Context& context_;
  std::vector<std::string> resources_;
  bool remote_ = false;
  bool surveyed_ = false;
  PathColumns paths_;
  std::shared_ptr<const arrow::KeyValueMetadata> metadata_;  // The first file's.
  // Never empty: if every file is ruled out, one stays for its schema.
  std::vector<std::unique_ptr<Member>> members_;
  std::vector<std::string> maybe_doubles_;
  std::shared_ptr<arrow::Schema> schema_;
};

}  // namespace

arrow::Result<std::unique_ptr<Source>> OpenFileSet(Listing listing, const ReadRequest& request,
                                                   Context& context) {
  auto set = std::make_unique<FileSet>(request, context);
  ARROW_RETURN_NOT_OK(set->Open(std::move(listing)));
  return set;
}

arrow::Status ForEachBatch(arrow::Result<std::unique_ptr<BatchReader>> opened,
                           const std::function<arrow::Status(const BatchPtr&)>& visit) {
  ARROW_ASSIGN_OR_RAISE(const auto reader, std::move(opened));
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const BatchPtr batch, reader->Next());
    if (!batch) return arrow::Status::OK();
    ARROW_RETURN_NOT_OK(visit(batch));
  }
}

}  // namespace bowshot::files
