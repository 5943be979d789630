#pragma once

#include "core/connector.h"

namespace bowshot {

const Connector& AdbcConnector();
const Connector& DuckDbConnector();

}  // namespace bowshot
