#pragma once

#include "core/connector.h"

namespace bowshot {

const Connector& MySqlConnector();

}  // namespace bowshot
