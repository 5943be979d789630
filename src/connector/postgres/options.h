#pragma once

#include "core/options.h"

namespace bowshot::postgres {

inline constexpr Option kSpecialValues{
    "special-values", Option::Kind::kChoice,
    "What to do with a value that only Postgres can hold, such as NaN in a numeric(p,s) or an "
    "infinite date. With null they are counted. Default: refuse",
    "refuse|null"};

inline constexpr Option kReplaceNul{
    "replace-nul", Option::Kind::kText,
    "Text, which may be empty, to load in place of each NUL character. Default: refuse"};

inline constexpr Option kSnapshot{
    "snapshot", Option::Kind::kText,
    "Read under this snapshot, which an open transaction has exported with pg_export_snapshot()"};

}  // namespace bowshot::postgres
