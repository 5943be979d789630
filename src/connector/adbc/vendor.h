#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "connector/adbc/connection.h"
#include "sql/database.h"

namespace bowshot {
class TypeGuess;
}

namespace bowshot::adbc {

// One column of a result, and how it is read exactly.
struct Output {
  // A guess of the null type is still to be made, from a sample.
  std::shared_ptr<arrow::Field> field;
  std::string expression;  // Empty for the column as it is.
  bool guessed = false;    // The driver gives text, which may not fit the field.
};

// What is known of the database behind a driver. This class assumes standard SQL and what ADBC
// itself promises; subclasses know one database, and the faults of its driver. Thread-safe.
class Vendor {
 public:
  explicit Vendor(sql::Dialect dialect) : dialect_(std::move(dialect)) {}
  virtual ~Vendor() = default;

  const sql::Dialect& dialect() const { return dialect_; }

  // Readies a new connection.
  virtual arrow::Status Prepare(Connection& /*connection*/) const { return arrow::Status::OK(); }

  // Finds a table for reading or loading. See sql::Session::Describe().
  virtual arrow::Result<sql::Table> Describe(Connection& connection, const sql::TableName& name) const;
  // See TargetTraits::resource.
  virtual std::string Resource(const Settings& settings, const sql::TableName& table) const;

  // Reading.

  // Describes the columns of `select`, which reads all of `table` if that exists.
  virtual arrow::Result<std::vector<Output>> Outputs(Connection& connection, const std::string& select,
                                                     const sql::Table& table,
                                                     const ReadRequest& request) const;
  virtual Values ReadOptions(Lane /*lane*/, const Context& /*context*/) const { return {}; }
  // Returns conditions that cut a table into parts, in its order, or none.
  virtual arrow::Result<std::vector<std::string>> Parts(Connection& /*connection*/,
                                                        const sql::Table& /*table*/) const {
    return std::vector<std::string>();
  }
  // Returns the driver's values in a form that casts to the output's field, or refuses them.
  virtual arrow::Result<std::shared_ptr<arrow::Array>> Mend(std::shared_ptr<arrow::Array> values,
                                                            const arrow::Field& /*field*/) const {
    return values;
  }
  // Shows a guess one value of a guessed output, as the driver gave it.
  virtual void Observe(std::string_view text, TypeGuess& guess) const;

  // Loading. The functions of the same names in sql::Session say more.

  virtual std::string native() const { return ""; }
  // Returns why the columns cannot be ingested, or nothing.
  virtual std::string Obstacle(const std::vector<sql::Column>& /*columns*/) const { return ""; }
  virtual arrow::Status Transact(Connection& connection, sql::Session::Step step) const;
  virtual arrow::Status Lock(Connection& /*connection*/, const sql::TableName& /*table*/) const {
    return arrow::Status::OK();
  }
  virtual arrow::Result<std::vector<std::string>> ListTables(Connection& connection,
                                                             const sql::TableName& table,
                                                             const std::string& prefix) const;
  // Refuses values that either lane would change.
  virtual arrow::Status Check(const arrow::Array& /*values*/, const sql::Column& /*column*/) const {
    return arrow::Status::OK();
  }
  virtual arrow::Status Ingest(Connection& connection, const sql::LoadRequest& request,
                               BatchReader& rows) const;

 protected:
  // Returns the schema that the driver gives a query, without reading rows.
  arrow::Result<std::shared_ptr<arrow::Schema>> ResultSchema(Connection& connection,
                                                             const std::string& select) const;

 private:
  const sql::Dialect dialect_;
};

// Returns the dialect of a database that is known only by its driver and its vendor's name.
sql::Dialect StandardDialect(std::string_view vendor_name, bool transactions);

// Returns the statement options of an ingest into `table`, in one of ADBC's modes.
Values IngestOptions(const sql::TableName& table, const char* mode);

}  // namespace bowshot::adbc
