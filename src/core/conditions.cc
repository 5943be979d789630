#include "core/conditions.h"

#include <algorithm>
#include <utility>

#include <arrow/array.h>
#include <arrow/compute/api_scalar.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include "core/cast.h"
#include "core/error.h"
#include "core/kernels.h"
#include "core/strings.h"
#include "core/types.h"

namespace bowshot::condition {
namespace {

using arrow::Datum;
using ArrayPtr = std::shared_ptr<arrow::Array>;
using ScalarPtr = std::shared_ptr<arrow::Scalar>;
using TypePtr = std::shared_ptr<arrow::DataType>;

arrow::Result<ArrayPtr> Values(const arrow::RecordBatch& batch, const Column& column) {
  ARROW_ASSIGN_OR_RAISE(const int index,
                        RequireColumn(batch.schema()->fields(), column.name, "--where"));
  return CastExactly(batch.column(index), PlainType(batch.column(index)->type()), column.name);
}

arrow::Result<ArrayPtr> AsArray(const arrow::Result<Datum>& result) {
  ARROW_RETURN_NOT_OK(result);
  return result->make_array();
}

// Reads a literal as the column's type or, failing that, as a finer type of the same kind.
arrow::Result<ScalarPtr> Read(const Literal& literal, const TypePtr& type, const Column& column) {
  if (IsText(*type) && !literal.quoted) {
    return UsageError("--where: column " + Quote(column.name) + " is text, so write " +
                      Quote(literal.text, '\'') + " in single quotes");
  }
  const auto length = static_cast<int>(std::min<size_t>(literal.text.size(), 100));
  const int point =
      std::min(length, static_cast<int>(std::min<size_t>(literal.text.find('.'), 100)));
  std::vector<TypePtr> candidates = {type};
  if (arrow::is_numeric(type->id()) || arrow::is_decimal(type->id())) {
    candidates.insert(candidates.end(), {DecimalType(length, length - point), arrow::float64()});
  } else if (type->id() == arrow::Type::DATE32 || type->id() == arrow::Type::TIMESTAMP) {
    for (const auto unit : {arrow::TimeUnit::MICRO, arrow::TimeUnit::NANO}) {
      candidates.insert(candidates.end(), {arrow::timestamp(unit), arrow::timestamp(unit, "UTC")});
    }
    candidates.push_back(arrow::date32());
  } else if (arrow::is_time(type->id())) {
    candidates.push_back(arrow::time64(arrow::TimeUnit::NANO));
  }
  for (const TypePtr& candidate : candidates) {
    if (!candidate) continue;
    auto value = CastExactly(arrow::StringScalar(literal.text), candidate, column.name);
    if (!value.ok()) continue;
    if (!arrow::is_floating(type->id()) || !arrow::is_decimal(candidate->id())) return value;
    return arrow::Scalar::Parse(arrow::float64(), literal.text);  // The nearest one.
  }
  return UsageError("--where: " + Quote(literal.text, '\'') + " cannot be compared with column " +
                    Quote(column.name) + ", which is " + type->ToString());
}

// Casts both sides to one type that Arrow's comparisons take. `right` has one row if `single`.
arrow::Result<std::pair<Datum, Datum>> Align(ArrayPtr left, ArrayPtr right, bool single,
                                             const Column& column) {
  TypePtr type = Widen(left->type(), right->type());
  if (!type) type = IsText(*right->type()) ? left->type() : right->type();
  if (type->id() == arrow::Type::NA) type = arrow::boolean();
  for (ArrayPtr* side : {&left, &right}) {
    ARROW_ASSIGN_OR_RAISE(*side, CastExactly(*side, type, column.name));
    if (type->id() == arrow::Type::EXTENSION) {
      *side = ArrayPtr(static_cast<const arrow::ExtensionArray&>(**side).storage());
    } else if (type->id() == arrow::Type::BOOL) {
      ARROW_ASSIGN_OR_RAISE(*side, CastExactly(*side, arrow::int8(), column.name));
    }
  }
  if (!single) return std::pair<Datum, Datum>(left, right);
  ARROW_ASSIGN_OR_RAISE(const auto scalar, right->GetScalar(0));
  return std::pair<Datum, Datum>(left, scalar);
}

// Returns a < b, or a == b.
arrow::Result<Datum> Order(const Datum& a, const Datum& b, bool equal) {
  ARROW_ASSIGN_OR_RAISE(auto plain, CallKernel(equal ? "equal" : "less", {a, b}));
  if (!arrow::is_floating(a.type()->id())) return plain;
  ARROW_ASSIGN_OR_RAISE(const auto a_nan, CallKernel("is_nan", {a}));
  ARROW_ASSIGN_OR_RAISE(const auto b_nan, CallKernel("is_nan", {b}));
  ARROW_ASSIGN_OR_RAISE(const auto by_nan, CallKernel(equal ? "and" : "and_not", {b_nan, a_nan}));
  return CallKernel("or", {plain, by_nan});
}

arrow::Result<ArrayPtr> Apply(const Datum& a, Operator op, const Datum& b) {
  using enum Operator;
  const bool swapped = op == kGreater || op == kLessEqual;
  const bool inverted = op == kNotEqual || op == kLessEqual || op == kGreaterEqual;
  ARROW_ASSIGN_OR_RAISE(const auto order,
                        Order(swapped ? b : a, swapped ? a : b, op == kEqual || op == kNotEqual));
  return AsArray(inverted ? CallKernel("invert", {order}) : order);
}

// A condition on one column.
class Leaf : public Predicate {
 public:
  explicit Leaf(Column column) : column_(std::move(column)) {}
  void ListColumns(std::vector<std::string>& names) const override {
    names.push_back(column_.name);
  }

 protected:
  const Column column_;
};

class Comparison final : public Leaf {
 public:
  Comparison(Column left, Operator op, Operand right)
      : Leaf(std::move(left)), op_(op), right_(std::move(right)) {}

  void ListColumns(std::vector<std::string>& names) const override {
    Leaf::ListColumns(names);
    if (const auto* other = std::get_if<Column>(&right_)) names.push_back(other->name);
  }

  bool MayMatch(const BoundsLookup& lookup) const override {
    using enum Operator;
    const auto bounds = lookup(column_.name);
    if (!bounds) return true;
    if (!bounds->may_have_values) return false;
    if (std::holds_alternative<Column>(right_)) return true;
    switch (op_) {
      case kEqual:
        return MayHold(bounds->min, kLessEqual) && MayHold(bounds->max, kGreaterEqual);
      case kNotEqual:
        return MayHold(bounds->min, op_) || MayHold(bounds->max, op_);
      case kLess:
      case kLessEqual:
        return MayHold(bounds->min, op_);
      default:
        return MayHold(bounds->max, op_);
    }
  }

  arrow::Result<ArrayPtr> Evaluate(const arrow::RecordBatch& batch) const override {
    ARROW_ASSIGN_OR_RAISE(const auto left, Values(batch, column_));
    const auto* other = std::get_if<Column>(&right_);
    if (!other) return WithConstant(left, op_);
    ARROW_ASSIGN_OR_RAISE(const auto right, Values(batch, *other));
    ARROW_ASSIGN_OR_RAISE(const auto sides, Align(left, right, false, column_));
    return Apply(sides.first, op_, sides.second);
  }

 private:
  arrow::Result<ArrayPtr> WithConstant(const ArrayPtr& left, Operator op) const {
    if (left->type_id() == arrow::Type::NA) {
      return arrow::MakeArrayOfNull(arrow::boolean(), left->length());
    }
    const auto* literal = std::get_if<Literal>(&right_);
    ARROW_ASSIGN_OR_RAISE(const auto constant, literal ? Read(*literal, left->type(), column_)
                                                       : std::get<ScalarPtr>(right_));
    ARROW_ASSIGN_OR_RAISE(const auto right, arrow::MakeArrayFromScalar(*constant, 1));
    ARROW_ASSIGN_OR_RAISE(const auto sides, Align(left, right, true, column_));
    return Apply(sides.first, op, sides.second);
  }

  // False only if `bound op constant` is known to be false.
  bool MayHold(const ScalarPtr& bound, Operator op) const {
    if (!bound || !bound->is_valid) return true;
    const bool upward = op != Operator::kLess && op != Operator::kLessEqual;
    if (upward && arrow::is_floating(bound->type->id())) return true;  // Bounds leave NaN out.
    const auto holds = [&]() -> arrow::Result<ArrayPtr> {
      ARROW_ASSIGN_OR_RAISE(auto one, arrow::MakeArrayFromScalar(*bound, 1));
      ARROW_ASSIGN_OR_RAISE(one, CastExactly(one, PlainType(one->type()), column_.name));
      return WithConstant(one, op);
    }();
    return !holds.ok() || static_cast<const arrow::BooleanArray&>(**holds).false_count() == 0;
  }

  const Operator op_;
  const Operand right_;
};

class Pattern final : public Leaf {
 public:
  Pattern(Column column, std::string pattern, bool ignore_case, bool negated)
      : Leaf(std::move(column)), options_(std::move(pattern), ignore_case), negated_(negated) {}

  bool MayMatch(const BoundsLookup& lookup) const override {
    const auto bounds = lookup(column_.name);
    if (!bounds) return true;
    if (!bounds->may_have_values) return false;
    if (!bounds->min || !bounds->max || !bounds->min->Equals(*bounds->max)) return true;
    const auto only = arrow::MakeArrayFromScalar(*bounds->min, 1);
    const auto matches = only.ok() ? Match(*only) : only;
    return !matches.ok() || static_cast<const arrow::BooleanArray&>(**matches).false_count() == 0;
  }

  arrow::Result<ArrayPtr> Evaluate(const arrow::RecordBatch& batch) const override {
    ARROW_ASSIGN_OR_RAISE(const auto values, Values(batch, column_));
    return Match(values);
  }

 private:
  arrow::Result<ArrayPtr> Match(const ArrayPtr& values) const {
    ARROW_ASSIGN_OR_RAISE(const auto texts, CastExactly(values, arrow::utf8(), column_.name));
    ARROW_ASSIGN_OR_RAISE(const auto matches, CallKernel("match_like", {texts}, &options_));
    return AsArray(negated_ ? CallKernel("invert", {matches}) : matches);
  }

  const arrow::compute::MatchSubstringOptions options_;
  const bool negated_;
};

class NullTest final : public Leaf {
 public:
  NullTest(Column column, bool negated) : Leaf(std::move(column)), negated_(negated) {}

  bool MayMatch(const BoundsLookup& lookup) const override {
    const auto bounds = lookup(column_.name);
    return !bounds || (negated_ ? bounds->may_have_values : bounds->may_have_nulls);
  }

  arrow::Result<ArrayPtr> Evaluate(const arrow::RecordBatch& batch) const override {
    ARROW_ASSIGN_OR_RAISE(const auto values, Values(batch, column_));
    return AsArray(CallKernel(negated_ ? "is_valid" : "is_null", {values}));
  }

 private:
  const bool negated_;
};

class Junction final : public Predicate {
 public:
  Junction(std::vector<Ptr> parts, bool all) : parts_(std::move(parts)), all_(all) {}

  void ListColumns(std::vector<std::string>& names) const override {
    for (const Ptr& part : parts_) part->ListColumns(names);
  }

  bool MayMatch(const BoundsLookup& lookup) const override {
    const auto may_match = [&](const Ptr& part) { return part->MayMatch(lookup); };
    return all_ ? std::ranges::all_of(parts_, may_match) : std::ranges::any_of(parts_, may_match);
  }

  arrow::Result<ArrayPtr> Evaluate(const arrow::RecordBatch& batch) const override {
    Datum result(all_);
    for (const Ptr& part : parts_) {
      ARROW_ASSIGN_OR_RAISE(const auto next, part->Evaluate(batch));
      ARROW_ASSIGN_OR_RAISE(result, CallKernel(all_ ? "and_kleene" : "or_kleene", {result, next}));
    }
    return result.make_array();
  }

 private:
  const std::vector<Ptr> parts_;  // Never empty.
  const bool all_;
};

Ptr Join(std::vector<Ptr> parts, bool all) {
  return parts.size() == 1 ? parts[0] : std::make_shared<Junction>(std::move(parts), all);
}

}  // namespace

Ptr Compare(Column left, Operator op, Operand right) {
  return std::make_shared<Comparison>(std::move(left), op, std::move(right));
}

Ptr Like(Column column, std::string pattern, bool ignore_case, bool negated) {
  return std::make_shared<Pattern>(std::move(column), std::move(pattern), ignore_case, negated);
}

Ptr IsNull(Column column, bool negated) {
  return std::make_shared<NullTest>(std::move(column), negated);
}

Ptr AllOf(std::vector<Ptr> parts) { return Join(std::move(parts), true); }
Ptr AnyOf(std::vector<Ptr> parts) { return Join(std::move(parts), false); }

}  // namespace bowshot::condition
