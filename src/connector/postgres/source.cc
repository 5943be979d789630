#include "connector/postgres/source.h"

#include <algorithm>

#include <arrow/type.h>

#include "connector/postgres/codec/numeric.h"
#include "connector/postgres/dialect.h"
#include "connector/postgres/options.h"
#include "connector/postgres/projection.h"
#include "connector/postgres/snapshot.h"
#include "connector/postgres/splitter.h"
#include "core/context.h"
#include "core/error.h"
#include "core/parallel.h"
#include "core/strings.h"
#include "core/types.h"

namespace bowshot::postgres {
namespace {

using arrow::Status;
using Extents = std::vector<NumericExtent>;

// How much of a result is read to guess the types of its numerics.
constexpr int64_t kSampleBytes = 8 << 20;

// The tables that this transaction has locked, with their partitions and parents, and whether
// each was rewritten since the snapshot.
constexpr std::string_view kTablesRead = R"(
WITH RECURSIVE locked (oid) AS (
    SELECT relation FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'relation'),
  below (oid) AS (TABLE locked UNION SELECT inhrelid FROM pg_inherits JOIN below ON inhparent = oid),
  above (oid) AS (TABLE locked UNION SELECT inhparent FROM pg_inherits JOIN above ON inhrelid = oid)
SELECT nspname, relname, relfilenode <> pg_relation_filenode(c.oid)
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.oid IN (TABLE below UNION TABLE above) AND relkind IN ('r', 'p') AND nspname <> 'pg_catalog')";

arrow::Result<Relation> RequireRelation(const SystemCatalog& catalog, const std::string& table) {
  ARROW_ASSIGN_OR_RAISE(const auto name, sql::TableName::Parse(table));
  ARROW_ASSIGN_OR_RAISE(const auto relation, catalog.Find(name));
  if (relation) return *relation;
  ARROW_ASSIGN_OR_RAISE(
      const auto names,
      catalog.List("SELECT " + std::string(name.schema.empty() ? "" : "nspname || '.' || ") +
                   "relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace WHERE "
                   "relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^(pg_|information_)'"));
  const auto nearest = Nearest(name.ToString(), names);
  std::string advice = nearest ? ". Did you mean " + Quote(*nearest) + "?" : "";
  if (nearest == name.ToString()) advice = " on the search path. Give its schema too.";
  return Status::IOError("there is no table or view ", Quote(name.ToString()), advice);
}

Status Measure(std::span<const ReadColumn> columns, std::span<const Cursor> tuples,
               Extents& extents) {
  for (Cursor tuple : tuples) {
    for (size_t i = 0; i < columns.size(); ++i) {
      std::string_view value;
      if (!tuple.Take(value)) return Malformed();
      if (columns[i].guessed && !extents[i].Add(columns[i].type, value)) return Malformed();
    }
  }
  return Status::OK();
}

// An update key that travels as text is compared by its bytes, by which 10 comes before 9.
Status CheckUpdateKey(const Attribute& key, const ReadRequest& request) {
  if (key.type.kind != Type::Kind::kOther || FindColumn(request.declared, key.name))
    return Status::OK();
  return UsageError("--update-key: column " + Quote(key.name) + " is " + key.type.name +
                    ", which is read as text and may then sort differently. Make a number of it "
                    "with --columns or --query; or if its text is in order, say --columns '" +
                    key.name + ":text'");
}

class PostgresSource final : public Source {
 public:
  PostgresSource(Login login, ReadRequest request, Context& context)
      : login_(std::move(login)), request_(std::move(request)), context_(context) {}

  Status Open() {
    ARROW_ASSIGN_OR_RAISE(attributes_, Begin());
    ARROW_RETURN_NOT_OK(ChooseColumns());
    ARROW_RETURN_NOT_OK(ListResources());
    obstacle_ = CopyOutObstacle(snapshot_->leader());
    if (context_.job().lane == LaneSwitch::kOff || !obstacle_.empty()) lane_ = Lane::kRows;
    return IsGuessed() ? Sample() : Status::OK();
  }

  std::shared_ptr<arrow::Schema> schema() const override { return arrow::schema(Fields()); }

  SourceTraits traits() const override {
    return {
        .resources = resources_,
        .ordered = !relation_ || relation_->kind == Relation::kView,
        .guessed = IsGuessed(),
        .lanes = {.bulk = "binary COPY", .has_rows_lane = true, .connection_obstacle = obstacle_}};
  }

  arrow::Result<ReadPlan> Plan(Lane lane, const std::optional<KeyRange>& range) override {
    lane_ = lane;
    planned_ = select_;
    ARROW_RETURN_NOT_OK(planned_.Restrict(ReadDialect(), Fields(), range, context_.job()));
    if (SelectOf(planned_, {}) != SelectOf(select_, {})) saved_.reset();
    ARROW_ASSIGN_OR_RAISE(std::vector<Split> splits, Cut(planned_));
    const std::string first = SelectOf(planned_, splits.front());
    return ReadPlan{std::move(splits), {lane == Lane::kArrow ? CopyStatement(first) : first}};
  }

  arrow::Result<std::unique_ptr<BatchReader>> Open(const Split& split) override {
    if (saved_) return DecodeTuples(saved_->Read(), columns_, context_);
    ARROW_ASSIGN_OR_RAISE(auto tuples, snapshot_->Read(SelectOf(planned_, split), lane_));
    return DecodeTuples(std::move(tuples), columns_, context_);
  }

  Status Survey() override {
    // A table is asked only for the columns in doubt. A query or a limit might then yield other
    // rows.
    sql::Select select = planned_;
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (CanCut() && !columns_[i].guessed) select.columns[i] = "NULL::bool";
    }
    ARROW_ASSIGN_OR_RAISE(const std::vector<Split> splits, Cut(select));
    std::vector<Extents> parts(splits.size(), Extents(columns_.size()));
    ARROW_RETURN_NOT_OK(ParallelFor(context_, std::ssize(splits), [&](int64_t i) -> Status {
      ARROW_ASSIGN_OR_RAISE(const auto stream, snapshot_->Read(SelectOf(select, splits[i]), lane_));
      while (true) {
        ARROW_RETURN_NOT_OK(context_.CheckStop());
        ARROW_ASSIGN_OR_RAISE(const auto tuples, stream->Next());
        if (tuples.empty()) return Status::OK();
        ARROW_RETURN_NOT_OK(Measure(columns_, tuples, parts[i]));
      }
    }));
    for (size_t column = 0; column < columns_.size(); ++column) {
      for (const Extents& part : parts) extents_[column].Add(part[column]);
    }
    Fit(/*final=*/true);
    return Status::OK();
  }

 private:
  // Connects and takes the locks, which keep the columns as they are returned.
  arrow::Result<std::vector<Attribute>> Begin() {
    snapshot_.reset();
    ARROW_ASSIGN_OR_RAISE(auto connection, Connection::Open(login_, context_));
    if (request_.query.empty()) {
      ARROW_ASSIGN_OR_RAISE(relation_, RequireRelation(connection->catalog(), request_.table));
    }
    ARROW_ASSIGN_OR_RAISE(snapshot_, Snapshot::Begin(std::move(connection), relation_, context_));
    Connection& leader = snapshot_->leader();
    ARROW_ASSIGN_OR_RAISE(auto described, leader.Describe(SelectOf(NewSelect(), {})));
    if (!relation_) return described;
    // Only now is the name sure to stay with one table: another may have just taken it.
    ARROW_ASSIGN_OR_RAISE(relation_, RequireRelation(leader.catalog(), request_.table));
    return leader.catalog().Attributes(relation_->oid);
  }

  // Begins again if a read was broken off, which ends its transaction.
  Status Repair() {
    if (snapshot_ != nullptr && snapshot_->intact()) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const std::vector<Attribute> attributes, Begin());
    const auto same = [](const Attribute& a, const Attribute& b) {
      return a.name == b.name && a.type.name == b.type.name;
    };
    if (std::ranges::equal(attributes, attributes_, same)) return Status::OK();
    return Status::IOError("the source's columns changed while it was read. Run the copy again.");
  }

  sql::Select NewSelect() const {
    return sql::Select::Of(ReadDialect(), request_, relation_ ? relation_->name : sql::TableName{});
  }

  Status ChooseColumns() {
    arrow::FieldVector all;
    for (const Attribute& each : attributes_) all.push_back(arrow::field(each.name, arrow::null()));
    ARROW_ASSIGN_OR_RAISE(const std::vector<int> picked, sql::PickColumns(all, request_));
    if (picked.empty()) return Status::Invalid("the source has no columns");

    // The children of a table may break its constraints, and a foreign table its own.
    const bool constrained =
        relation_ && relation_->is_table() &&
        (!relation_->has_children || relation_->kind == Relation::kPartitioned);
    const bool null_misfits = context_.options().Text(kSpecialValues) == "null";
    const std::optional<int> update_key = FindColumn(all, context_.job().update_key);
    select_ = NewSelect();
    bool untouched = !relation_ && request_.columns.empty();
    for (const int index : picked) {
      Attribute attribute = attributes_[index];
      if (std::ranges::count(attributes_, attribute.name, &Attribute::name) > 1) {
        return UsageError("the query has several columns named " + Quote(attribute.name) +
                          ". Give each its own name with AS.");
      }
      attribute.not_null =
          attribute.not_null && constrained && !(null_misfits && CanMisfit(attribute.type));
      auto [expression, column] = Project(attribute, request_, index != update_key);
      if (index == update_key) ARROW_RETURN_NOT_OK(CheckUpdateKey(attribute, request_));
      column.null_misfits = null_misfits;
      untouched = untouched && expression == Quote(attribute.name);
      select_.columns.push_back(std::move(expression));
      columns_.push_back(std::move(column));
    }
    if (untouched) select_.columns.clear();
    planned_ = select_;
    extents_.resize(columns_.size());
    return constrained ? LabelPrimaryKey() : Status::OK();
  }

  Status LabelPrimaryKey() {
    ARROW_ASSIGN_OR_RAISE(const auto key, snapshot_->leader().catalog().PrimaryKey(relation_->oid));
    arrow::FieldVector fields = Fields();
    sql::LabelPrimaryKey(key, fields);
    for (size_t i = 0; i < fields.size(); ++i) columns_[i].field = fields[i];
    return Status::OK();
  }

  Status ListResources() {
    const SystemCatalog& catalog = snapshot_->leader().catalog();
    ARROW_ASSIGN_OR_RAISE(const std::string identity, catalog.Identity());
    ARROW_ASSIGN_OR_RAISE(const TextRows tables, catalog.Select(std::string(kTablesRead)));
    for (const auto& table : tables) {
      if (IsTrue(table[2]) && context_.options().Text(kSnapshot)) {
        return Status::IOError(Quote(table[1]),
                               " was truncated or rewritten after the snapshot was "
                               "taken, and would look empty. Run the copy again.");
      }
      resources_.push_back(ResourceName(identity, {.schema = table[0], .name = table[1]}));
    }
    return Status::OK();
  }

  // Guesses from the first rows. If those are all, they are kept, so that a costly or volatile
  // query runs only once.
  Status Sample() {
    ARROW_ASSIGN_OR_RAISE(const auto stream, snapshot_->Read(SelectOf(select_, {}), lane_));
    SavedTuples sample;
    while (!saved_ && sample.bytes() < kSampleBytes) {
      ARROW_ASSIGN_OR_RAISE(const auto tuples, stream->Next());
      ARROW_RETURN_NOT_OK(Measure(columns_, tuples, extents_));
      sample.Add(tuples);
      if (tuples.empty()) saved_ = std::exchange(sample, {});
    }
    // A key range would have the rows read again.
    Fit(/*final=*/saved_ && context_.job().update_key.empty());
    return Status::OK();
  }

  void Fit(bool final) {
    for (size_t i = 0; i < columns_.size(); ++i) {
      ReadColumn& column = columns_[i];
      if (!column.guessed) continue;
      const auto type = extents_[i].FittingType();
      Retype(column, type);
      column.guessed = !final && !IsText(*type);
    }
  }

  arrow::Result<std::vector<Split>> Cut(const sql::Select& select) {
    std::vector<Split> whole = {{.label = "all rows"}};
    if (saved_) return whole;
    ARROW_RETURN_NOT_OK(Repair());
    if (!CanCut()) return whole;
    ARROW_ASSIGN_OR_RAISE(auto splits,
                          CutTable(snapshot_->leader(), *relation_, select, context_.threads()));
    if (splits.size() > 1) ARROW_RETURN_NOT_OK(snapshot_->Share(login_));
    return splits;
  }

  bool CanCut() const { return relation_ && Snapshot::CanShare(*relation_) && !request_.limit; }
  bool IsGuessed() const { return std::ranges::any_of(columns_, &ReadColumn::guessed); }

  arrow::FieldVector Fields() const {
    arrow::FieldVector fields;
    for (const ReadColumn& column : columns_) fields.push_back(column.field);
    return fields;
  }

  const Login login_;
  const ReadRequest request_;
  Context& context_;

  std::unique_ptr<Snapshot> snapshot_;
  std::optional<Relation> relation_;  // None for a query.
  std::vector<Attribute> attributes_;
  std::vector<std::string> resources_;
  std::string obstacle_;

  std::vector<ReadColumn> columns_;
  Extents extents_;
  sql::Select select_;
  sql::Select planned_;  // With the key range.
  Lane lane_ = Lane::kArrow;
  std::optional<SavedTuples> saved_;  // All the rows of `select_`, if the sample held them.
};

}  // namespace

arrow::Result<std::unique_ptr<Source>> OpenSource(const Location& location,
                                                  const ReadRequest& request, Context& context) {
  ARROW_ASSIGN_OR_RAISE(Login login, Login::Parse(location));
  auto source = std::make_unique<PostgresSource>(std::move(login), request, context);
  ARROW_RETURN_NOT_OK(source->Open());
  return source;
}

}  // namespace bowshot::postgres
