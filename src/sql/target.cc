#include "sql/target.h"

namespace bowshot::sql {

arrow::Result<std::unique_ptr<Target>> MakeTarget(std::unique_ptr<Database> /*database*/,
                                                  const TargetRequest& /*request*/,
                                                  Context& /*context*/) {
  return arrow::Status::NotImplemented("loading a database");
}

}  // namespace bowshot::sql
