#pragma once

#include "core/connector.h"

namespace bowshot {

const Connector& SqliteConnector();

}  // namespace bowshot
