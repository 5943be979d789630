#pragma once

#include "core/connector.h"

namespace bowshot {

const Connector& FileConnector();

}  // namespace bowshot
