#pragma once

#include <memory>

#include "connector/file/store/store.h"

namespace bowshot::files {

std::shared_ptr<Store> LocalStore();

}  // namespace bowshot::files
