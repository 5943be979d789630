#pragma once

#include <span>

#include <arrow/result.h>

#include "bowshot/copy.h"
#include "config/replication.h"
#include "config/variables.h"

namespace bowshot::run {

enum class AfterHooks { kGoOn, kSkip };

// Runs the hooks in order, adding what each gives to `variables`, under state.ID and store.
arrow::Result<AfterHooks> RunHooks(std::span<const config::Hook> hooks,
                                   const config::Replication& replication,
                                   config::Variables& variables, const Monitor& monitor);

// Refuses a hook that names a connection which does not exist.
arrow::Status CheckConnections(const config::Replication& replication,
                               const config::Variables& variables);

}  // namespace bowshot::run
