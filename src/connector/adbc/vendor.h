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

namespace bowshot::adbc {

// One column of a result, and how it is read exactly.
struct Output {
  // A guess of the null type is still to be made, from a sample.
  std::shared_ptr<arrow::Field> field;
  std::string expression;  // Empty for the column as it is.
  bool guessed = false;    // The driver gives text, which may not fit the field.
};

// Finds the type that holds all values of one guessed output.
class Guess {
 public:
  virtual ~Guess() = default;

  // Takes values as the driver gave them.
  virtual arrow::Status Observe(const arrow::StringArray& values) = 0;
  virtual std::shared_ptr<arrow::DataType> type() const = 0;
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

  // See sql::Session::Describe().
  virtual arrow::Result<sql::Table> Describe(Connection& connection,
                                             const sql::TableName& name) const;
  // See TargetTraits::resource.
  virtual std::string Resource(const Settings& settings, const sql::TableName& table) const;

  // Reading.

  // As Describe(), for a table or view that is only read. Its columns may be left out.
  virtual arrow::Result<sql::Table> DescribeSource(Connection& connection,
                                                   const sql::TableName& name) const {
    return Describe(connection, name);
  }
  // Describes the columns of `select`, which reads all of `table` if that exists.
  virtual arrow::Result<std::vector<Output>> Outputs(Connection& connection,
                                                     const std::string& select,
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
  // Unless overridden, what is guessed is the size of a number.
  virtual std::unique_ptr<Guess> MakeGuess(const arrow::Field& field) const;

  // Loading. The functions of the same names in sql::Session say more.

  virtual std::string native() const { return ""; }
  // Returns why the columns cannot be ingested, or nothing.
  virtual std::string Obstacle(const std::vector<sql::Column>& /*columns*/) const { return ""; }
  // Cuts a user's statements into the pieces that the driver runs whole.
  virtual std::vector<std::string> Pieces(const std::string& statements) const {
    return {statements};
  }
  virtual arrow::Status Transact(Connection& connection, sql::Session::Step step) const;
  virtual arrow::Status Lock(Connection& /*connection*/, const sql::TableName& /*table*/) const {
    return arrow::Status::OK();
  }
  virtual arrow::Result<std::vector<std::string>> ListTables(Connection& connection,
                                                             const sql::TableName& table,
                                                             const std::string& prefix) const;
  // Refuses values that the lane would change without a word.
  virtual arrow::Status Check(const std::shared_ptr<arrow::Array>& /*values*/,
                              const sql::Column& /*column*/, Lane /*lane*/) const {
    return arrow::Status::OK();
  }
  // `session` is that of the connection.
  virtual arrow::Status Ingest(Connection& connection, sql::Session& session,
                               const sql::LoadRequest& request, BatchReader& rows) const;

 protected:
  // Reads a column as the driver gives it, in the type that its label stands for.
  Output OutputOf(const arrow::Field& given, const ReadRequest& request) const;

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
