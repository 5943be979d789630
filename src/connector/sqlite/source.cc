#include "connector/sqlite/source.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <sqlite3.h>

#include "connector/sqlite/catalog.h"
#include "connector/sqlite/cursor.h"
#include "connector/sqlite/dialect.h"
#include "connector/sqlite/file.h"
#include "connector/sqlite/snapshot.h"
#include "connector/sqlite/types.h"
#include "core/context.h"
#include "core/error.h"
#include "core/source.h"
#include "core/strings.h"
#include "core/types.h"
#include "sql/select.h"

namespace bowshot::sqlite {
namespace {

using FieldPtr = std::shared_ptr<arrow::Field>;

// A column, and the forms that fit all its values seen so far. It is read in the first.
struct Guess {
  FieldPtr declared;
  std::vector<Form> forms;

  FieldPtr field() const { return declared->WithType(forms.front().type); }
  // Whether its values are not what its declared type says.
  bool widened() const {
    return !forms.front().type->Equals(*declared->type()) && !IsNative(*declared);
  }
};

class Reader final : public BatchReader {
 public:
  Reader(std::shared_ptr<Connection> connection, std::unique_ptr<Cursor> cursor,
         const std::vector<Guess>& guesses, std::shared_ptr<arrow::Schema> schema)
      : connection_(std::move(connection)),
        cursor_(std::move(cursor)),
        guesses_(guesses),
        schema_(std::move(schema)) {}

  arrow::Result<std::shared_ptr<arrow::RecordBatch>> Next() override {
    ARROW_RETURN_NOT_OK(cursor_->Fetch());
    if (cursor_->rows() == 0) return nullptr;
    if (cursor_->columns().size() != guesses_.size()) {
      return arrow::Status::Invalid("the source's columns changed while it was being read");
    }
    arrow::ArrayVector arrays(guesses_.size());
    for (size_t i = 0; i < arrays.size(); ++i) {
      const Form& form = guesses_[i].forms.front();
      ARROW_ASSIGN_OR_RAISE(arrays[i], Decode(cursor_->columns()[i], form));
      if (arrays[i] != nullptr) continue;
      return GuessMissed("column " + Quote(guesses_[i].declared->name()) +
                         " has a value that is not " + form.type->ToString());
    }
    return arrow::RecordBatch::Make(schema_, cursor_->rows(), std::move(arrays));
  }

 private:
  const std::shared_ptr<Connection> connection_;
  const std::unique_ptr<Cursor> cursor_;
  const std::vector<Guess>& guesses_;
  const std::shared_ptr<arrow::Schema> schema_;
};

class SqliteSource final : public Source {
 public:
  SqliteSource(std::string path, std::shared_ptr<Connection> connection, Context& context)
      : path_(std::move(path)), connection_(std::move(connection)), context_(context) {}

  arrow::Status Prepare(const ReadRequest& request) {
    if (request.query.empty()) ARROW_RETURN_NOT_OK(FindTable(request.table));
    select_ = sql::Select::Of(dialect_, request, relation_.table.name);
    all_fields_ = sql::FieldsOf(relation_.table.columns);
    if (!request.query.empty()) ARROW_RETURN_NOT_OK(DescribeQuery());
    ARROW_ASSIGN_OR_RAISE(const std::vector<int> picked, sql::PickColumns(all_fields_, request));
    arrow::FieldVector fields;
    for (const int index : picked) {
      fields.push_back(all_fields_[index]);
      if (request.query.empty() || !request.columns.empty()) {
        select_.columns.push_back(dialect_.Quote(fields.back()->name()));
      }
    }
    sql::LabelPrimaryKey(relation_.table.primary_key, fields);
    for (const FieldPtr& field : fields) guesses_.push_back(FirstGuess(field, request));

    statement_ = select_.ToSql(dialect_);
    ARROW_ASSIGN_OR_RAISE(sample_, Query(*connection_, statement_));
    ARROW_RETURN_NOT_OK(Narrow(*sample_));
    row_bytes_ = sample_->bytes() / std::max<int64_t>(sample_->rows(), 1);
    sample_->Repeat();
    Settle();
    return arrow::Status::OK();
  }

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  SourceTraits traits() const override {
    return {.resources = {ResourceOf(path_, relation_.table.name.name)},
            .ordered = true,
            .guessed = !surveyed_,
            .lanes = {.bulk = "reads by rowid range", .has_rows_lane = true}};
  }

  arrow::Result<ReadPlan> Plan(Lane lane, const std::optional<KeyRange>& range) override {
    snapshot_.reset();
    sql::Select select = select_;
    ARROW_RETURN_NOT_OK(Restrict(range, select));
    const std::string sampled = std::exchange(statement_, select.ToSql(dialect_));
    ReadPlan plan{.statements = {statement_}};
    if (lane == Lane::kArrow && !relation_.rowid.empty() && select.conditions.empty() &&
        !select.limit) {
      ARROW_ASSIGN_OR_RAISE(plan.splits, SplitByRowid());
    }
    if (plan.splits.empty()) {
      plan.splits = {{.token = statement_, .label = "all rows"}};
    } else {
      const int width = std::min<int>(context_.threads(), std::ssize(plan.splits));
      snapshot_ = std::make_unique<Snapshot>(path_, width, std::ssize(plan.splits), context_);
    }
    if (snapshot_ != nullptr || statement_ != sampled) sample_.reset();
    return plan;
  }

  arrow::Result<std::unique_ptr<BatchReader>> Open(const Split& split) override {
    std::shared_ptr<Connection> connection = connection_;
    std::unique_ptr<Cursor> cursor;
    if (snapshot_ != nullptr) {
      ARROW_ASSIGN_OR_RAISE(connection, snapshot_->Borrow());
      context_.Debug("reading " + split.label);
      ARROW_ASSIGN_OR_RAISE(cursor, Cursor::Scan(*connection, select_.columns, select_.from,
                                                 split.token, context_.batch_bytes()));
    } else if (sample_ != nullptr) {
      cursor = std::move(sample_);
    } else {
      ARROW_ASSIGN_OR_RAISE(cursor, Query(*connection, split.token));
    }
    return std::make_unique<Reader>(std::move(connection), std::move(cursor), guesses_, schema_);
  }

  arrow::Status Survey() override {
    sample_.reset();
    snapshot_.reset();
    ARROW_ASSIGN_OR_RAISE(const auto cursor, Query(*connection_, statement_));
    do {
      ARROW_RETURN_NOT_OK(Narrow(*cursor));
    } while (cursor->rows() > 0);
    surveyed_ = true;
    Settle();
    return arrow::Status::OK();
  }

 private:
  arrow::Result<std::unique_ptr<Cursor>> Query(Connection& connection, const std::string& text) {
    ARROW_RETURN_NOT_OK(context_.CheckStop());
    context_.Debug(text);
    ARROW_ASSIGN_OR_RAISE(Statement statement, connection.Prepare(text));
    return std::make_unique<Cursor>(connection, std::move(statement), context_.batch_bytes());
  }

  arrow::Status FindTable(const std::string& text) {
    const TextQuery query = [&](const std::string& select) { return connection_->Rows(select); };
    ARROW_ASSIGN_OR_RAISE(const auto name, sql::TableName::Parse(text));
    ARROW_ASSIGN_OR_RAISE(relation_, Describe(query, name));
    if (relation_.table.exists) return arrow::Status::OK();
    ARROW_ASSIGN_OR_RAISE(const auto rows,
                          query("SELECT name FROM sqlite_schema WHERE type IN ('table', 'view')"));
    std::vector<std::string> names;
    names.reserve(rows.size());
    for (const auto& row : rows) names.push_back(row.front());
    const auto nearest = Nearest(name.name, names);
    return arrow::Status::Invalid("there is no table ", Quote(name.name), " in ", path_,
                                  nearest ? ". Did you mean " + Quote(*nearest) + "?" : "");
  }

  arrow::Status DescribeQuery() {
    ARROW_ASSIGN_OR_RAISE(const Statement statement, connection_->Prepare(select_.query));
    const int count = sqlite3_column_count(statement.get());
    if (count == 0) return UsageError("--query takes a statement that returns rows");
    for (int i = 0; i < count; ++i) {
      const char* declared = sqlite3_column_decltype(statement.get(), i);
      all_fields_.push_back(DeclaredField(sqlite3_column_name(statement.get(), i),
                                          declared != nullptr ? declared : "", /*nullable=*/true));
    }
    return arrow::Status::OK();
  }

  Guess FirstGuess(FieldPtr field, const ReadRequest& request) const {
    // An update key has to have a type to be compared in.
    if (EqualIgnoringCase(field->name(), context_.job().update_key))
      return {field, FormsOf(*field)};
    const auto held = FindColumn(request.existing, field->name());
    const bool same_column =
        !held || (Label(*request.existing[*held], kSourceTypeKey) == Label(*field, kSourceTypeKey));
    if (request.native == kDialect && same_column && !FindColumn(request.declared, field->name())) {
      field = WithLabel(field, kNativeKey, kDialect);
    } else if (const auto type = request.TypeInsteadOfGuess(field->name());
               type != nullptr && IsText(*type) && AffinityOf(*field) != Affinity::kNone) {
      return {field->WithType(arrow::utf8()),
              {{arrow::utf8(), Form::Rule::kPrint}, {arrow::binary(), Form::Rule::kPrint}}};
    }
    return {field, FormsOf(*field)};
  }

  // Drops the forms that the cursor's next rows do not fit.
  arrow::Status Narrow(Cursor& cursor) {
    ARROW_RETURN_NOT_OK(cursor.Fetch());
    for (size_t i = 0; i < guesses_.size() && i < cursor.columns().size(); ++i) {
      std::vector<Form>& forms = guesses_[i].forms;
      for (auto form = forms.begin(); form + 1 != forms.end();) {
        ARROW_ASSIGN_OR_RAISE(const auto values, Decode(cursor.columns()[i], *form));
        form = values == nullptr ? forms.erase(form) : form + 1;
      }
    }
    return arrow::Status::OK();
  }

  void Settle() {
    arrow::FieldVector fields;
    for (const Guess& guess : guesses_) {
      fields.push_back(guess.field());
      const std::string declared = *Label(*guess.declared, kSourceTypeKey);
      if (!guess.widened() || SuggestedType(declared) == nullptr) continue;
      const arrow::DataType& type = *fields.back()->type();
      context_.Notice("column " + Quote(fields.back()->name()) + " is declared " + declared +
                      " but holds other values, so it is read as " +
                      (IsText(type) ? "text" : type.ToString()));
    }
    schema_ = arrow::schema(std::move(fields));
  }

  arrow::Status Restrict(const std::optional<KeyRange>& range, sql::Select& select) const {
    const auto key = FindColumn(schema_->fields(), context_.job().update_key);
    if (key && guesses_[*key].forms.front().rule == Form::Rule::kPrint &&
        AffinityOf(*guesses_[*key].declared) != Affinity::kText && !HoldsOnlyText(*key)) {
      return arrow::Status::Invalid("the update key ", Quote(schema_->field(*key)->name()),
                                    " holds values of several types, which have no one order. ",
                                    "Give it one type with CAST in --query.");
    }
    return select.Restrict(dialect_, key ? schema_->fields() : all_fields_, range, context_.job());
  }

  bool HoldsOnlyText(int column) const {
    sql::Select others = select_;
    others.conditions.push_back("typeof(" + dialect_.Quote(schema_->field(column)->name()) +
                                ") NOT IN ('text', 'null')");
    const auto found = connection_->Rows("SELECT 1 FROM (" + others.ToSql(dialect_) + ") LIMIT 1");
    return found.ok() && found->empty();
  }

  // Returns no splits for a table too small to share out. The first and the last are open-ended,
  // so rows that arrive before the snapshot is taken are not missed.
  arrow::Result<std::vector<Split>> SplitByRowid() const {
    const std::string& rowid = relation_.rowid;
    const std::string from = "(" + rowid + ") FROM " + select_.from;
    ARROW_ASSIGN_OR_RAISE(const auto ends, connection_->Rows("SELECT (SELECT min" + from +
                                                             "), (SELECT max" + from + ")"));
    const int64_t first = ParseInteger(ends[0][0]).value_or(0);
    const uint64_t span =
        static_cast<uint64_t>(ParseInteger(ends[0][1]).value_or(0)) - static_cast<uint64_t>(first);
    // Rowids may have gaps, but the table is no larger than its file.
    ARROW_ASSIGN_OR_RAISE(
        const auto size,
        connection_->Rows(
            "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"));
    const auto bytes = static_cast<int64_t>(
        std::min(static_cast<double>(span) * static_cast<double>(row_bytes_),
                 4.0 * static_cast<double>(ParseInteger(size[0][0]).value_or(0))));
    const int64_t count = std::min<uint64_t>(bytes / (context_.segment_bytes() / 4), span);
    std::vector<Split> splits;
    for (int64_t i = 0; count > 1 && i < count; ++i) {
      const auto start = [&](int64_t n) {
        return std::to_string(static_cast<int64_t>(first + span / count * n));
      };
      std::vector<std::string> bounds;
      if (i > 0) bounds.push_back(rowid + " >= " + start(i));
      if (i + 1 < count) bounds.push_back(rowid + " < " + start(i + 1));
      const std::string condition = Join(bounds, " AND ");
      splits.push_back({condition, condition, bytes / count});
    }
    return splits;
  }

  const std::string path_;
  const std::shared_ptr<Connection> connection_;
  Context& context_;
  const sql::Dialect dialect_ = SqliteDialect();

  Relation relation_;  // Empty for a query.
  arrow::FieldVector all_fields_;
  sql::Select select_;
  std::string statement_;  // Reads all the rows of the last plan.
  std::vector<Guess> guesses_;
  std::shared_ptr<arrow::Schema> schema_;
  bool surveyed_ = false;
  int64_t row_bytes_ = 0;

  // The first rows were read to guess from. A plan that can, goes on from there, so that a slow
  // query runs only once.
  std::unique_ptr<Cursor> sample_;
  std::unique_ptr<Snapshot> snapshot_;
};

}  // namespace

arrow::Result<std::unique_ptr<Source>> OpenSource(const Location& location,
                                                  const ReadRequest& request, Context& context) {
  ARROW_ASSIGN_OR_RAISE(std::string path, PathOf(location));
  ARROW_ASSIGN_OR_RAISE(auto connection,
                        Connection::Open(path, Connection::Access::kRead, context));
  auto source = std::make_unique<SqliteSource>(std::move(path), std::move(connection), context);
  ARROW_RETURN_NOT_OK(source->Prepare(request));
  return source;
}

}  // namespace bowshot::sqlite
