#pragma once

#include "core/connector.h"

namespace bowshot {

const Connector& PostgresConnector();

}  // namespace bowshot
