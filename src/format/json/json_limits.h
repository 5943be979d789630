#pragma once

// Stated in docs/json.md.
namespace bowshot::json {

// A row beyond this is refused.
inline constexpr int kMaxDepth = 1000;

// A file beyond these is refused.
inline constexpr int kMaxColumns = 10'000;
inline constexpr int kMaxFields = 100'000;  // At all depths together.

// A value beyond these becomes JSON text. Readers of Arrow and Parquet files stop at about 64 and
// 100 levels, and in Parquet a list takes two.
inline constexpr int kMaxTypeDepth = 32;
inline constexpr int kMaxStructFields = 2000;  // At all depths together.

// So do objects whose keys are data: more than kManyKeys in all, of which the average object has
// fewer than one in kSparseness.
inline constexpr int kManyKeys = 200;
inline constexpr int kSparseness = 10;

}  // namespace bowshot::json
