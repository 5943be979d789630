// Verify() of bowshot/copy.h.

#include <algorithm>
#include <utility>

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "bowshot/copy.h"
#include "core/error.h"
#include "core/strings.h"
#include "core/types.h"
#include "engine/digest.h"
#include "engine/ends.h"
#include "engine/entry.h"
#include "engine/reading.h"
#include "engine/start_over.h"

namespace bowshot {
namespace {

using TypePtr = std::shared_ptr<arrow::DataType>;

// Returns the type in which two columns are compared. Text gives way to the type that it spells.
TypePtr CommonType(const TypePtr& source, const TypePtr& target) {
  TypePtr a = PlainType(source);
  TypePtr b = PlainType(target);
  if (IsJson(*a) || IsJson(*b)) return JsonType();
  if (TypePtr wide = Widen(a, b)) return wide;
  if (arrow::is_nested(a->id()) || arrow::is_nested(b->id())) return JsonType();
  return IsText(*b) ? a : b;
}

arrow::Result<Reading> OpenTarget(const Ends& ends, const arrow::Schema& source, Context& context) {
  ReadRequest request{.table = ends.target_table, .existing = source.fields(), .written = true};
  for (const auto& field : source.fields()) {
    // Nothing in a text file tells these from text. And a column that the source gave as its own
    // text, because no other type holds it, must come from the target in the same way.
    const auto& declared = context.job().columns;
    const auto is_this = [&](const Job::ColumnType& c) {
      return EqualIgnoringCase(field->name(), c.column);
    };
    if (arrow::is_binary(field->type()->id()) || std::ranges::any_of(declared, is_this)) {
      request.declared.push_back(field);
    }
  }
  ARROW_ASSIGN_OR_RAISE(auto target,
                        ends.target.connector->open_source(ends.target.location, request, context));
  return Reading(std::move(target), context);
}

arrow::Result<Comparison> CompareOnce(Context& context, const Reading& source,
                                      const Reading& target) {
  ARROW_ASSIGN_OR_RAISE(const Pass source_pass, source.Plan());
  ARROW_ASSIGN_OR_RAISE(const Pass target_pass, target.Plan());
  ARROW_RETURN_NOT_OK(context.options().CheckAllRead());
  const arrow::FieldVector& theirs = target_pass.schema->fields();
  arrow::FieldVector compared;
  std::vector<Comparison::Difference> missing;
  for (const auto& field : source_pass.schema->fields()) {
    if (const auto index = FindColumn(theirs, field->name())) {
      compared.push_back(field->WithType(CommonType(field->type(), theirs[*index]->type())));
    } else {
      missing.push_back({field->name(), "not in the target"});
    }
  }
  for (const auto& field : theirs) {
    if (!FindColumn(compared, field->name())) {
      context.Notice("column \"" + field->name() + "\" is only in the target, and is not compared");
    }
  }
  ARROW_ASSIGN_OR_RAISE(const Digest source_digest, DigestOf(context, source_pass, compared));
  ARROW_ASSIGN_OR_RAISE(const Digest target_digest, DigestOf(context, target_pass, compared));
  Comparison comparison = Compare(compared, source_digest, target_digest);
  comparison.differences.insert(comparison.differences.end(), missing.begin(), missing.end());
  return comparison;
}

arrow::Result<Comparison> RunVerify(Context& context) {
  ARROW_ASSIGN_OR_RAISE(const auto ends, Ends::Of(context));
  ARROW_ASSIGN_OR_RAISE(auto source,
                        Reading::OfJob(ends.source, {.query = context.job().query}, context));
  ARROW_ASSIGN_OR_RAISE(const auto schema, source.schema());
  ARROW_ASSIGN_OR_RAISE(const auto target, OpenTarget(ends, *schema, context));
  Comparison comparison;
  ARROW_RETURN_NOT_OK(StartOverOnMiss(context, {&source.source(), &target.source()}, [&] {
    return CompareOnce(context, source, target).Value(&comparison);
  }));
  return comparison;
}

}  // namespace

arrow::Result<Comparison> Verify(const Job& job, const Monitor& monitor) {
  return Enter<Comparison>(job, monitor, {}, RunVerify);
}

}  // namespace bowshot
