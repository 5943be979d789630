#pragma once

#include "bowshot/copy.h"
#include "core/context.h"

namespace bowshot {

// Copy(), as one of several. The caller holds a slot of `commons`. `presets` are options that
// the job may override, and that need not apply to it.
arrow::Result<Report> CopyStream(Job job, const Options::Values& presets, const Monitor& monitor,
                                 const Commons& commons);

}  // namespace bowshot
