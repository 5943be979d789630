#include "connector/mysql/source.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "connector/mysql/catalog.h"
#include "connector/mysql/dialect.h"
#include "connector/mysql/result_reader.h"
#include "connector/mysql/snapshot.h"
#include "core/context.h"
#include "core/error.h"
#include "core/strings.h"
#include "core/types.h"
#include "sql/conform.h"
#include "sql/select.h"

namespace bowshot::mysql {
namespace {

constexpr Option kOptions[] = {
    {"invalid-dates", Option::Kind::kChoice,
     "What becomes of a MySQL date such as 2021-04-00 (default: refuse)", "refuse|null"},
};
constexpr const Option& kInvalidDates = kOptions[0];

// A smaller table is not worth a lock and more connections.
constexpr int64_t kRowsToSplit = 50'000;
// Keys are seldom spread evenly, so each worker takes several ranges.
constexpr int kSplitsPerThread = 4;

// One column that is read.
struct Output {
  std::shared_ptr<arrow::Field> field;
  ColumnType type;
  std::string expression;  // Empty for the column as it is.
  // Where the field is a guess: is true of a value that does not fit, and the field that takes all.
  std::string misfit;
  std::shared_ptr<arrow::Field> wider;
};

class MySqlSource final : public Source {
 public:
  MySqlSource(Endpoint endpoint, Context& context)
      : endpoint_(std::move(endpoint)),
        context_(context),
        policy_(context.options().Text(kInvalidDates) == "null" ? InvalidDates::kNull
                                                                : InvalidDates::kRefuse) {}

  arrow::Status Describe(const ReadRequest& request) {
    ARROW_ASSIGN_OR_RAISE(connection_, OpenForReading(endpoint_, context_));
    if (request.query.empty()) {
      ARROW_ASSIGN_OR_RAISE(const auto name, sql::TableName::Parse(request.table));
      ARROW_ASSIGN_OR_RAISE(catalog_, LookUpTable(*connection_, name));
      if (!catalog_.table.exists) {
        return arrow::Status::Invalid("there is no table ", catalog_.table.name.ToString());
      }
    }
    select_ = sql::Select::Of(dialect_, request, catalog_.table.name);
    ARROW_ASSIGN_OR_RAISE(const auto columns, DescribeResult());
    for (const ResultColumn& column : columns) all_fields_.push_back(FieldOf(column));
    ARROW_ASSIGN_OR_RAISE(const auto picked, sql::PickColumns(all_fields_, request));
    all_picked_ = request.columns.empty();
    for (const int i : picked)
      outputs_.push_back(OutputOf(all_fields_[i], columns[i].type, request));
    return arrow::Status::OK();
  }

  std::shared_ptr<arrow::Schema> schema() const override {
    arrow::FieldVector fields;
    for (const Output& output : outputs_) fields.push_back(output.field);
    sql::LabelPrimaryKey(catalog_.table.primary_key, fields);
    return arrow::schema(std::move(fields));
  }

  SourceTraits traits() const override {
    SourceTraits traits{.ordered = !select_.query.empty() || select_.limit.has_value(),
                        .guessed = std::ranges::count(Guessed(), true) > 0,
                        .lanes = {.bulk = "the binary protocol", .has_rows_lane = true}};
    if (!prepares_) traits.lanes.connection_obstacle = "the server cannot prepare the query";
    if (catalog_.table.exists) {
      traits.resources.push_back(ResourceOf(connection_->server(), catalog_.table.name));
    }
    return traits;
  }

  arrow::Result<ReadPlan> Plan(Lane lane, const std::optional<KeyRange>& range) override {
    protocol_ = lane == Lane::kArrow ? Protocol::kBinary : Protocol::kText;
    ARROW_RETURN_NOT_OK(Reconnect());
    sql::Select select = select_;
    select.columns = SelectList();
    ARROW_RETURN_NOT_OK(select.Restrict(dialect_, all_fields_, range, context_.job()));
    surveyed_ = select;

    ARROW_ASSIGN_OR_RAISE(const auto ranges, ShareTable(select));
    ReadPlan plan{.statements = {select.ToSql(dialect_)}};
    if (ranges.empty())
      plan.splits.push_back({plan.statements[0], "all rows", catalog_.data_bytes});
    for (const std::string& condition : ranges) {
      select.conditions = {condition};
      plan.splits.push_back(
          {select.ToSql(dialect_), condition, catalog_.data_bytes / std::ssize(ranges)});
    }
    return plan;
  }

  arrow::Result<std::unique_ptr<BatchReader>> Open(const Split& split) override {
    context_.Debug(split.token);
    std::shared_ptr<Connection> connection = connection_;
    if (snapshot_ != nullptr) {
      ARROW_ASSIGN_OR_RAISE(connection, snapshot_->Borrow());
    }
    ARROW_ASSIGN_OR_RAISE(
        auto rows, ReadResult(std::move(connection), split.token, protocol_, policy_, context_));
    return sql::Conform(std::move(rows), schema(), Guessed());
  }

  arrow::Status Survey() override {
    ARROW_RETURN_NOT_OK(Reconnect());
    sql::Select survey = surveyed_.value_or(select_);
    survey.limit.reset();
    survey.order_by.clear();
    survey.columns.clear();
    for (const Output& output : outputs_) {
      survey.columns.push_back(output.wider != nullptr ? "MAX(" + output.misfit + ")" : "0");
    }
    ARROW_ASSIGN_OR_RAISE(const Rows found, connection_->Query(survey.ToSql(dialect_)));
    for (size_t i = 0; i < outputs_.size(); ++i) {
      if (found.at(0).at(i) == "1") outputs_[i].field = outputs_[i].wider;
      outputs_[i].wider = nullptr;
    }
    return arrow::Status::OK();
  }

 private:
  // A read that was given up has cost its connection.
  arrow::Status Reconnect() {
    snapshot_.reset();
    if (!connection_->lost()) return arrow::Status::OK();
    ARROW_ASSIGN_OR_RAISE(connection_, OpenForReading(endpoint_, context_));
    return arrow::Status::OK();
  }

  arrow::Result<std::vector<ResultColumn>> DescribeResult() {
    sql::Select whole{.from = select_.from, .query = select_.query};
    ARROW_ASSIGN_OR_RAISE(auto columns, connection_->Describe(whole.ToSql(dialect_)));
    prepares_ = columns.has_value();
    if (!prepares_) {
      whole.limit = 0;
      ARROW_ASSIGN_OR_RAISE(columns, connection_->Start(whole.ToSql(dialect_), Protocol::kText));
      RowDecoder none(*columns, Protocol::kText, policy_);
      ARROW_RETURN_NOT_OK(connection_->Fetch(none, 1));
    }
    if (columns->empty()) return UsageError("--query must be a SELECT");
    return std::move(*columns);
  }

  // A result knows its types, and the catalogue adds what was declared.
  std::shared_ptr<arrow::Field> FieldOf(const ResultColumn& column) const {
    ColumnType type = column.type;
    std::string label = type.ToSql();
    bool nullable = true;
    if (const auto index = FindColumn(sql::FieldsOf(catalog_.table.columns), column.name)) {
      const arrow::Field& stored = *catalog_.table.columns[*index].field;
      type.in_utc = stored.type()->id() == arrow::Type::TIMESTAMP &&
                    !static_cast<const arrow::TimestampType&>(*stored.type()).timezone().empty();
      label = catalog_.declared[*index];
      nullable = stored.nullable() || catalog_.engine.empty();
    }
    const auto field = arrow::field(column.name, type.ReadAs(), nullable);
    return WithLabel(WithLabel(field, kDialectKey, dialect_.name), kSourceTypeKey, label);
  }

  Output OutputOf(const std::shared_ptr<arrow::Field>& field, const ColumnType& type,
                  const ReadRequest& request) const {
    Output output{field, type};
    const std::string name = dialect_.Quote(field->name());
    const auto declared = FindColumn(request.declared, field->name());
    const arrow::Type::type wanted =
        declared ? request.declared[*declared]->type()->id() : arrow::Type::NA;
    const bool dated = type.family == Family::kDate || type.family == Family::kDateTime;
    if (dated && wanted == arrow::Type::STRING) {
      output.field = arrow::field(field->name(), arrow::utf8(), field->nullable());
      output.expression = "CAST(" + name + " AS CHAR)";
    } else if (type.family == Family::kText && wanted == arrow::Type::BINARY) {
      output.field = arrow::field(field->name(), arrow::binary(), field->nullable());
      output.expression = "CAST(" + name + " AS BINARY)";
    } else if (dated && !field->nullable()) {
      output.misfit = sql::Fill(
          "COALESCE(DAY({c}) = 0 OR DAY({c}) > DAY(LAST_DAY({c})) OR "
          "MONTH({c}) = 0, 1)",
          {{"c", name}});
      output.wider = field->WithNullable(true);
    } else if (type.family == Family::kTime && !declared) {
      output.field = field->WithType(arrow::time64(arrow::TimeUnit::MICRO));
      output.misfit = sql::Fill("{c} < TIME '00:00:00' OR {c} >= TIME '24:00:00'", {{"c", name}});
      output.wider = field;
    }
    return output;
  }

  std::vector<bool> Guessed() const {
    std::vector<bool> guessed;
    guessed.reserve(outputs_.size());
    for (const Output& output : outputs_) guessed.push_back(output.wider != nullptr);
    return guessed;
  }

  // Returns nothing where `*` will do, so that a query runs as it was written.
  std::vector<std::string> SelectList() const {
    std::vector<std::string> list;
    bool plain = all_picked_;
    for (const Output& output : outputs_) {
      const std::string name = dialect_.Quote(output.field->name());
      // The text of a FLOAT has only six digits, and that of a DOUBLE(M,D) only D decimals.
      const bool rounded = protocol_ == Protocol::kText && output.type.family == Family::kFloat;
      const std::string expression = rounded ? name + " * 1e0" : output.expression;
      list.push_back(expression.empty() ? name : Join(std::vector{expression, name}, " AS "));
      plain = plain && expression.empty();
    }
    return plain ? std::vector<std::string>() : list;
  }

  // Takes a shared snapshot and returns conditions that cut the table up, or returns none.
  arrow::Result<std::vector<std::string>> ShareTable(const sql::Select& select) {
    const std::vector<std::string>& key = catalog_.table.primary_key;
    const auto index = key.empty() ? std::nullopt : FindColumn(all_fields_, key[0]);
    // A condition may read other tables, which the lock does not hold still.
    if (protocol_ == Protocol::kText || context_.threads() == 1 || !catalog_.innodb() || !index ||
        !arrow::is_integer(all_fields_[*index]->type()->id()) || !select.conditions.empty() ||
        select.limit) {
      return std::vector<std::string>();
    }
    ARROW_ASSIGN_OR_RAISE(auto ranges, KeyRanges(dialect_.Quote(key[0])));
    if (ranges.empty()) return ranges;
    ARROW_ASSIGN_OR_RAISE(snapshot_, SharedSnapshot::Take(*connection_, endpoint_, select.from,
                                                          context_.threads(), context_));
    return snapshot_ != nullptr ? ranges : std::vector<std::string>();
  }

  // The first and last ranges are open, so that they cover whatever the snapshot holds.
  arrow::Result<std::vector<std::string>> KeyRanges(const std::string& key) {
    const int count = context_.threads() * kSplitsPerThread;
    std::vector<std::string> cuts;
    for (int i = 1; i < count; ++i) {
      cuts.push_back(sql::Fill("FLOOR(low + (high - low) * {i} / {count})",
                               {{"i", std::to_string(i)}, {"count", std::to_string(count)}}));
    }
    const std::string query = sql::Fill(
        "SELECT {cuts} FROM (SELECT MIN({key}) + 0.0 AS low, MAX({key}) + 0.0 AS high FROM "
        "{table}) "
        "bounds, (SELECT 1 FROM {table} LIMIT {rows}, 1) large",
        {{"cuts", Join(cuts, ", ")},
         {"key", key},
         {"table", select_.from},
         {"rows", std::to_string(kRowsToSplit)}});
    ARROW_ASSIGN_OR_RAISE(Rows rows, connection_->Query(query));
    std::vector<std::string> ranges;
    if (rows.empty()) return ranges;
    cuts.assign(rows[0].begin(), std::unique(rows[0].begin(), rows[0].end()));
    std::string_view pattern = "{key} < {high}";
    std::string_view low;
    for (const std::string& high : cuts) {
      ranges.push_back(sql::Fill(pattern, {{"key", key}, {"low", low}, {"high", high}}));
      pattern = "{key} >= {low} AND {key} < {high}";
      low = high;
    }
    ranges.push_back(key + " >= " + cuts.back());
    return ranges;
  }

  const Endpoint endpoint_;
  Context& context_;
  const InvalidDates policy_;
  const sql::Dialect dialect_ = MakeDialect();

  std::shared_ptr<Connection> connection_;
  CatalogTable catalog_;  // Of no table, for a query.
  sql::Select select_;
  bool prepares_ = true;
  arrow::FieldVector all_fields_;
  bool all_picked_ = true;
  std::vector<Output> outputs_;

  // Of the last plan.
  Protocol protocol_ = Protocol::kBinary;
  std::optional<sql::Select> surveyed_;
  std::unique_ptr<SharedSnapshot> snapshot_;
};

}  // namespace

OptionGroup SourceOptions() { return {"MySQL", kOptions}; }

arrow::Result<std::unique_ptr<Source>> OpenSource(const Location& location,
                                                  const ReadRequest& request, Context& context) {
  ARROW_ASSIGN_OR_RAISE(Endpoint endpoint, Endpoint::Parse(location));
  auto source = std::make_unique<MySqlSource>(std::move(endpoint), context);
  ARROW_RETURN_NOT_OK(source->Describe(request));
  return source;
}

}  // namespace bowshot::mysql
