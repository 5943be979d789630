#pragma once

#include "sql/dialect.h"

namespace bowshot::sqlite {

// Uses only built-in functions, so it suits any connection to SQLite 3.33 or later.
sql::Dialect SqliteDialect();

}  // namespace bowshot::sqlite
