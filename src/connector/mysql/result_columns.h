#pragma once

#include <vector>

#include "connector/mysql/column_type.h"

struct st_mysql_field;

namespace bowshot::mysql {

// Translates the library's description of a result in utf8mb4.
std::vector<ResultColumn> ResultColumnsOf(const st_mysql_field* fields, unsigned int count);

}  // namespace bowshot::mysql
