#include "connector/adbc/source.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "connector/adbc/reading.h"
#include "connector/adbc/site.h"
#include "core/cast.h"
#include "core/context.h"
#include "core/types.h"
#include "sql/conform.h"
#include "sql/select.h"

namespace bowshot::adbc {
namespace {

constexpr int64_t kSampleRows = 10'000;

class DriverSource final : public Source {
 public:
  DriverSource(Site site, Context& context)
      : site_(std::move(site)),
        vendor_(*site_.vendor),
        dialect_(vendor_.dialect()),
        context_(context) {}

  arrow::Status Describe(const ReadRequest& request) {
    ARROW_ASSIGN_OR_RAISE(connection_, site_.Connect(context_));
    if (request.query.empty()) ARROW_RETURN_NOT_OK(FindTable(request.table));
    select_ = sql::Select::Of(dialect_, request, table_.name);
    const sql::Select whole{.from = select_.from, .query = select_.query};
    ARROW_ASSIGN_OR_RAISE(const auto all,
                          vendor_.Outputs(*connection_, whole.ToSql(dialect_), table_, request));
    for (const Output& output : all) all_fields_.push_back(output.field);
    ARROW_ASSIGN_OR_RAISE(const auto picked, sql::PickColumns(all_fields_, request));
    for (const int i : picked) outputs_.push_back(all[i]);
    if (!request.columns.empty() || !ReadAsTheyAre(outputs_)) {
      select_.columns = SelectList(dialect_, outputs_);
    }

    sql::Select sample = select_;
    sample.limit = std::min(select_.limit.value_or(kSampleRows), kSampleRows);
    return GuessTypes(sample, [](const Output& output) {
      return output.guessed && output.field->type()->id() == arrow::Type::NA;
    });
  }

  std::shared_ptr<arrow::Schema> schema() const override {
    arrow::FieldVector fields;
    for (const Output& output : outputs_) fields.push_back(output.field);
    sql::LabelPrimaryKey(table_.primary_key, fields);
    return arrow::schema(std::move(fields));
  }

  SourceTraits traits() const override {
    SourceTraits traits{.ordered = true,
                        .guessed = std::ranges::any_of(outputs_, &Output::guessed),
                        .lanes = {.bulk = "ADBC streams", .has_rows_lane = true}};
    if (table_.exists) traits.resources = {vendor_.Resource(site_.handle->settings(), table_.name)};
    return traits;
  }

  arrow::Result<ReadPlan> Plan(Lane lane, const std::optional<KeyRange>& range) override {
    lane_ = lane;
    sql::Select select = select_;
    ARROW_RETURN_NOT_OK(select.Restrict(dialect_, all_fields_, range, context_.job()));
    // The bare name would mean the column of the result, which may be text.
    if (!select.order_by.empty() && !ReadAsTheyAre(outputs_)) {
      select = {.from = "(" + WithAllColumns(select).ToSql(dialect_) + ") bowshot_first",
                .columns = select.columns};
    }
    planned_ = select;
    ReadPlan plan{.statements = {select.ToSql(dialect_)}};
    std::vector<std::string> parts;
    if (lane == Lane::kArrow && table_.exists && !select_.limit && context_.threads() > 1) {
      ARROW_ASSIGN_OR_RAISE(parts, vendor_.Parts(*connection_, table_));
    }
    shares_connection_ = parts.empty();
    if (parts.empty()) plan.splits.push_back({plan.statements[0], "all rows"});
    for (const std::string& part : parts) {
      select.conditions.push_back(part);
      plan.splits.push_back({select.ToSql(dialect_), part});
      select.conditions.pop_back();
    }
    return plan;
  }

  arrow::Result<std::unique_ptr<BatchReader>> Open(const Split& split) override {
    context_.Debug(split.token);
    std::shared_ptr<Connection> connection = connection_;
    if (!shares_connection_) {
      ARROW_ASSIGN_OR_RAISE(connection, site_.Connect(context_));
    }
    ARROW_ASSIGN_OR_RAISE(
        auto rows, ReadOutputs(vendor_, std::move(connection), split.token, outputs_, lane_));
    std::vector<bool> guessed;
    guessed.reserve(outputs_.size());
    for (const Output& output : outputs_) guessed.push_back(output.guessed);
    return sql::Conform(std::move(rows), schema(), std::move(guessed));
  }

  arrow::Status Survey() override {
    // A driver may not get over a stream that was given up.
    ARROW_ASSIGN_OR_RAISE(connection_, site_.Connect(context_));
    ARROW_RETURN_NOT_OK(GuessTypes(planned_.value_or(select_),
                                   [](const Output& output) { return output.guessed; }));
    for (Output& output : outputs_) output.guessed = false;
    return arrow::Status::OK();
  }

 private:
  static sql::Select WithAllColumns(sql::Select select) {
    select.columns.clear();
    return select;
  }

  arrow::Status FindTable(const std::string& text) {
    ARROW_ASSIGN_OR_RAISE(const auto name, sql::TableName::Parse(text));
    auto described = vendor_.DescribeSource(*connection_, name);
    // A driver need not list its tables for them to be read.
    if (described.status().IsNotImplemented()) described = sql::Table{.name = name, .exists = true};
    ARROW_ASSIGN_OR_RAISE(table_, std::move(described));
    if (table_.exists) return arrow::Status::OK();
    return arrow::Status::Invalid("there is no table ", table_.name.ToString());
  }

  // Gives the chosen outputs the types that hold all that `select` has of them.
  arrow::Status GuessTypes(sql::Select select, bool (*chosen)(const Output&)) {
    std::vector<Output> wanted;
    std::ranges::copy_if(outputs_, std::back_inserter(wanted), chosen);
    if (wanted.empty()) return arrow::Status::OK();
    select.columns = SelectList(dialect_, wanted);
    ARROW_ASSIGN_OR_RAISE(
        const auto stream,
        connection_->Query(select.ToSql(dialect_), vendor_.ReadOptions(Lane::kArrow, context_)));
    std::vector<std::unique_ptr<Guess>> guesses;
    guesses.reserve(wanted.size());
    for (const Output& output : wanted) guesses.push_back(vendor_.MakeGuess(*output.field));
    while (true) {
      ARROW_ASSIGN_OR_RAISE(const auto batch, stream->Next());
      if (batch == nullptr) break;
      for (int i = 0; i < std::ssize(wanted); ++i) {
        ARROW_ASSIGN_OR_RAISE(const auto texts, CastExactly(batch->column(i), arrow::utf8(),
                                                            wanted[i].field->name()));
        ARROW_RETURN_NOT_OK(guesses[i]->Observe(static_cast<const arrow::StringArray&>(*texts)));
      }
    }
    auto guess = guesses.begin();
    for (Output& output : outputs_) {
      if (!chosen(output)) continue;
      output.field = output.field->WithType((*guess++)->type());
      const auto index = FindColumn(all_fields_, output.field->name());
      all_fields_[*index] = output.field;
    }
    return arrow::Status::OK();
  }

  const Site site_;
  const Vendor& vendor_;
  const sql::Dialect& dialect_;
  Context& context_;

  std::shared_ptr<Connection> connection_;
  sql::Table table_;  // Does not exist, for a query.
  sql::Select select_;
  arrow::FieldVector all_fields_;
  std::vector<Output> outputs_;

  // Of the last plan.
  Lane lane_ = Lane::kArrow;
  std::optional<sql::Select> planned_;
  bool shares_connection_ = true;
};

}  // namespace

arrow::Result<std::unique_ptr<Source>> OpenSource(const Location& location,
                                                  const ReadRequest& request, Context& context) {
  ARROW_ASSIGN_OR_RAISE(Site site, Site::Open(location, Site::Use::kRead, context));
  auto source = std::make_unique<DriverSource>(std::move(site), context);
  ARROW_RETURN_NOT_OK(source->Describe(request));
  return source;
}

}  // namespace bowshot::adbc
