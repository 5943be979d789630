#include "engine/inspect.h"

#include <algorithm>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "core/cast.h"
#include "core/error.h"
#include "core/strings.h"
#include "core/types.h"
#include "engine/column_names.h"
#include "engine/connectors.h"
#include "engine/entry.h"
#include "engine/query_placeholders.h"
#include "engine/reading.h"
#include "engine/start_over.h"

namespace bowshot {
namespace {

arrow::Result<Reading> OpenSource(Context& context) {
  ARROW_ASSIGN_OR_RAISE(const auto source, Endpoint::Of(context.job().source, context));
  ARROW_ASSIGN_OR_RAISE(auto query, FillQuery(source, nullptr, context));
  return Reading::OfJob(source, {.query = std::move(query)}, context);
}

arrow::Status Append(const arrow::RecordBatch& batch, TextTable& table) {
  const size_t first = table.rows.size();
  table.rows.resize(first + batch.num_rows());
  for (int i = 0; i < batch.num_columns(); ++i) {
    ARROW_ASSIGN_OR_RAISE(const auto texts,
                          CastExactly(batch.column(i), arrow::utf8(), batch.column_name(i)));
    size_t row = first;
    for (const auto text : static_cast<const arrow::StringArray&>(*texts))
      table.rows[row++].emplace_back(text);
  }
  return arrow::Status::OK();
}

arrow::Result<TextTable> ReadOnce(const Reading& reading, int64_t max_rows) {
  ARROW_ASSIGN_OR_RAISE(const Pass pass, reading.Plan());
  TextTable table{pass.schema};
  const auto reader = pass.open(pass.plan.splits);
  while (true) {
    ARROW_ASSIGN_OR_RAISE(const auto batch, reader->Next());
    if (!batch) return table;
    if (std::ssize(table.rows) + batch->num_rows() > max_rows) {
      return arrow::Status::Invalid("the result has more than ", max_rows, " rows");
    }
    ARROW_RETURN_NOT_OK(Append(*batch, table));
  }
}

}  // namespace

arrow::Result<std::unique_ptr<OpenCatalog>> OpenCatalog::Of(const std::string& location,
                                                            const Monitor& monitor,
                                                            const Commons& commons) {
  auto open = std::make_unique<OpenCatalog>(monitor, commons);
  Context& context = open->context_;
  ARROW_RETURN_NOT_OK(context.Redact(RunTogether(context, 1, [&](int) {
    ARROW_ASSIGN_OR_RAISE(const auto place, Endpoint::Of(location, context));
    if (!place.connector->open_catalog)
      return UsageError(place.location.display + " cannot be listed");
    return place.connector->open_catalog(place.location, context).Value(&open->catalog_);
  })));
  return open;
}

arrow::Status OpenCatalog::Use(const std::function<arrow::Status(Catalog&)>& work) {
  const arrow::Status status = RunTogether(context_, 1, [&](int) { return work(*catalog_); });
  context_.Rearm();
  return context_.Redact(status);
}

arrow::Status OpenCatalog::UseSql(const std::function<arrow::Status(SqlCatalog&)>& work) {
  return Use([&](Catalog& catalog) {
    return catalog.sql() ? work(*catalog.sql())
                         : UsageError("SQL needs a database, and this connection holds files");
  });
}

arrow::Result<std::vector<CatalogEntry>> ListPlace(const std::string& location,
                                                   const Monitor& monitor, const Commons& commons) {
  ARROW_ASSIGN_OR_RAISE(const auto catalog, OpenCatalog::Of(location, monitor, commons));
  std::vector<CatalogEntry> entries;
  ARROW_RETURN_NOT_OK(catalog->Use([&](Catalog& place) { return place.List().Value(&entries); }));
  return entries;
}

arrow::Result<bool> HasTable(const std::string& location, std::string schema,
                             const std::string& table, const Monitor& monitor) {
  ARROW_ASSIGN_OR_RAISE(const auto catalog, OpenCatalog::Of(location, monitor));
  if (schema.empty())
    ARROW_RETURN_NOT_OK(
        catalog->UseSql([&](SqlCatalog& sql) { return sql.DefaultSchema().Value(&schema); }));
  std::vector<CatalogEntry> entries;
  ARROW_RETURN_NOT_OK(catalog->Use([&](Catalog& place) { return place.List().Value(&entries); }));
  return std::ranges::any_of(entries, [&](const CatalogEntry& entry) {
    return (schema.empty() || EqualIgnoringCase(entry.schema, schema)) &&
           EqualIgnoringCase(entry.name, table);
  });
}

std::string Beneath(const Location& folder, const std::string& path) {
  const size_t query = folder.parameters.empty() ? folder.text.size() : folder.text.find('?');
  return folder.text.substr(0, query) + path + folder.text.substr(query);
}

arrow::Result<std::shared_ptr<arrow::Schema>> ReadSchema(const Job& job, const Monitor& monitor) {
  using SchemaPtr = std::shared_ptr<arrow::Schema>;
  Job look = job;
  look.columns.clear();
  look.transforms.clear();
  return Enter<SchemaPtr>(look, monitor, {}, [&](Context& context) -> arrow::Result<SchemaPtr> {
    ARROW_ASSIGN_OR_RAISE(const auto reading, OpenSource(context));
    Source& source = reading.source();
    const auto unseen = [&](const auto& entry) {
      return entry.column != "*" &&
             !FindColumn(source.schema()->fields(), SourceName(job, entry.column));
    };
    const bool incomplete = IsUnknownColumn(reading.schema().status()) ||
                            std::ranges::any_of(job.columns, unseen) ||
                            std::ranges::any_of(job.transforms, unseen);
    if (incomplete && source.traits().open_ended) ARROW_RETURN_NOT_OK(source.Survey());
    return reading.schema();
  });
}

arrow::Result<TextTable> ReadAsText(const Job& job, int64_t max_rows, const Monitor& monitor,
                                    const Commons& commons) {
  return Enter<TextTable>(job, monitor, commons, [&](Context& context) -> arrow::Result<TextTable> {
    ARROW_ASSIGN_OR_RAISE(const auto reading, OpenSource(context));
    TextTable table;
    ARROW_RETURN_NOT_OK(StartOverOnMiss(context, {&reading.source()},
                                        [&] { return ReadOnce(reading, max_rows).Value(&table); }));
    return table;
  });
}

}  // namespace bowshot
