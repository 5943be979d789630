#pragma once

#include "core/connector.h"

namespace bowshot {

// grpc://, grpc+tls:// and zerobus://, which can only be targets.
const Connector& IngestConnector();

}  // namespace bowshot
