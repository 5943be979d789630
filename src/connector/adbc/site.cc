#include "connector/adbc/site.h"

#include <string>
#include <utility>

#include "connector/adbc/duckdb/file.h"
#include "connector/adbc/duckdb/vendor.h"
#include "connector/adbc/postgres/vendor.h"
#include "connector/adbc/sqlite_vendor.h"
#include "core/context.h"
#include "core/error.h"
#include "core/location.h"

namespace bowshot::adbc {
namespace {

// It is the driver that decides: a Flight SQL server may well call itself PostgreSQL.
arrow::Result<std::shared_ptr<const Vendor>> Recognise(std::unique_ptr<Connection> connection,
                                                       Site::Use use) {
  const std::string driver = connection->Info(ADBC_INFO_DRIVER_NAME);
  if (driver == "ADBC DuckDB Driver") return duckdb::MakeVendor();
  if (driver == "ADBC SQLite Driver") return MakeSqliteVendor();
  if (driver == "ADBC PostgreSQL Driver") return MakePostgresVendor(std::move(connection));
  const bool transactions =
      use != Site::Use::kRead && connection->Begin().ok() && connection->Rollback().ok();
  return std::make_shared<Vendor>(
      StandardDialect(connection->Info(ADBC_INFO_VENDOR_NAME), transactions));
}

}  // namespace

arrow::Result<Site> Site::Open(const Location& location, Use use, Context& context) {
  if (location.scheme == "duckdb") return duckdb::OpenFile(location, use, context);
  ARROW_ASSIGN_OR_RAISE(Settings settings, Settings::Of(location));
  if (location.scheme == "sqlite") ARROW_RETURN_NOT_OK(NameSqliteFile(location, use, settings));
  for (std::string& secret : settings.Secrets()) context.AddSecret(std::move(secret));
  Site site;
  ARROW_ASSIGN_OR_RAISE(site.handle, Handle::Open(std::move(settings)));
  ARROW_ASSIGN_OR_RAISE(auto connection, Connection::Open(site.handle, context));
  ARROW_ASSIGN_OR_RAISE(site.vendor, Recognise(std::move(connection), use));
  return site;
}

arrow::Result<std::unique_ptr<Connection>> Site::Connect(Context& context) const {
  ARROW_ASSIGN_OR_RAISE(auto connection, Connection::Open(handle, context));
  ARROW_RETURN_NOT_OK(vendor->Prepare(*connection));
  return connection;
}

}  // namespace bowshot::adbc
