#include "gpuopt/Polyhedral/Isl.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"

#include <isl/options.h>

using namespace llvm;

namespace gpuopt::poly {

/// isl counts allocations and simplex pivots; this many take some tens of seconds.
constexpr unsigned long maxOperations = 200'000'000;

isl::ctx context() {
  // Never freed: cached isl objects may outlive any owner.
  thread_local isl_ctx *const shared = [] {
    isl_ctx *fresh = isl_ctx_alloc();
    isl_options_set_on_error(fresh, ISL_ON_ERROR_CONTINUE);
    isl_options_set_ast_build_detect_min_max(fresh, 1);
    return fresh;
  }();
  return shared;
}

LogicalResult guarded(mlir::Location loc, function_ref<LogicalResult()> work) {
  isl_ctx *ctx = context().get();
  unsigned long outerLimit = isl_ctx_get_max_operations(ctx);
  if (outerLimit == 0)
    isl_ctx_reset_operations(ctx);
  isl_ctx_set_max_operations(ctx, maxOperations);
  LogicalResult result = failure();
  try {
    result = work();
  } catch (const isl::exception_quota &) {
    mlir::emitError(loc, "these loops are too complex to analyse; use fewer tiling levels, or "
                         "split the function");
  } catch (const isl::exception &error) {
    mlir::emitError(loc, "these loops could not be analysed: ") << error.what();
  }
  isl_ctx_set_max_operations(ctx, outerLimit);
  return result;
}

std::string freshName(StringRef wanted, function_ref<bool(StringRef)> isTaken) {
  static constexpr std::array keywords = {
      "and",   "ceil", "ceild", "exists", "false", "floor", "floord", "implies", "infinity",
      "infty", "max",  "min",   "mod",    "nan",   "not",   "or",     "rat",     "true"};
  std::string stem;
  // `*n` becomes `n`, and `p->n` becomes `p_n`.
  for (char c : wanted.ltrim('*'))
    if (c != '>' || !wanted.contains("->"))
      stem += isAlnum(c) ? c : '_';
  if (stem.empty() || isDigit(stem.front()))
    stem.insert(0, "_");
  if (is_contained(keywords, StringRef(stem).lower()))
    stem += '_';
  std::string name = stem;
  for (int suffix = 1; isTaken(name); ++suffix)
    name = stem + "_" + std::to_string(suffix);
  return name;
}

unsigned rank(const isl::space &space) { return isl_space_dim(space.get(), isl_dim_set); }

isl::space setSpace(unsigned rank) { return isl::space::unit(context()).add_unnamed_tuple(rank); }

std::vector<std::string> parameterNames(const isl::space &space) {
  std::vector<std::string> names;
  for (int at : seq(isl_space_dim(space.get(), isl_dim_param)))
    names.emplace_back(isl_space_get_dim_name(space.get(), isl_dim_param, at));
  return names;
}

isl::aff constant(const isl::space &domain, int64_t value) {
  return domain.zero_aff_on_domain().add_constant(value);
}

isl::aff dimension(const isl::space &domain, unsigned position) {
  return domain.identity_multi_aff_on_domain().at(static_cast<int>(position));
}

isl::aff parameter(const isl::space &domain, StringRef name) {
  // An id made from a string would be parsed, and names such as "c.1" refused.
  isl::id id = isl::manage(isl_id_alloc(context().get(), name.str().c_str(), nullptr));
  return domain.add_param(id).param_aff_on_domain(id);
}

isl::pw_multi_aff tuple(const isl::space &domain, ArrayRef<isl::pw_aff> results) {
  isl::pw_multi_aff function = isl::multi_aff::zero(domain.add_unnamed_tuple(0));
  for (const isl::pw_aff &result : results)
    function = function.flat_range_product(result);
  return function;
}

SmallVector<isl::pw_aff> results(const isl::pw_multi_aff &function) {
  SmallVector<isl::pw_aff> all;
  for (int at : seq(isl_pw_multi_aff_dim(function.get(), isl_dim_out)))
    all.push_back(function.at(at).coalesce());
  return all;
}

isl::set prefix(const isl::set &set, unsigned count) {
  assert(count <= set.tuple_dim());
  return isl::manage(isl_set_project_out(set.copy(), isl_dim_set, count, set.tuple_dim() - count));
}

isl::map splitAt(const isl::set &set, unsigned count) {
  return isl::manage(
      isl_map_move_dims(isl_map_from_range(set.copy()), isl_dim_in, 0, isl_dim_out, 0, count));
}

isl::set withoutDivisions(const isl::set &set) {
  return isl::manage(isl_set_remove_divs(set.copy()));
}

bool isSubset(const isl::set &part, const isl::set &whole) {
  return part.get() == whole.get() || part.is_subset(whole);
}

static isl::multi_id idsFor(const isl::space &space, ArrayRef<std::string> names) {
  isl::id_list ids(context(), static_cast<int>(names.size()));
  for (const std::string &name : names)
    ids = ids.add(isl::manage(isl_id_alloc(context().get(), name.c_str(), nullptr)));
  return isl::multi_id(space, ids);
}

isl::set bind(const isl::set &set, ArrayRef<std::string> names) {
  return set.bind(idsFor(set.space(), names));
}

isl::pw_aff bind(const isl::pw_aff &function, ArrayRef<std::string> names) {
  return function.bind_domain(idsFor(function.space().domain(), names));
}

static isl::val valueAt(const isl::aff &formula, const isl::point &point) {
  return isl::manage(isl_aff_align_params(formula.copy(), isl_point_get_space(point.get())))
      .eval(point);
}

isl::pw_aff simplified(const isl::pw_aff &function, const isl::set &where) {
  struct Piece {
    isl::set set;
    isl::aff formula;
    isl::point sample;
  };
  SmallVector<Piece> pieces;
  function.coalesce().foreach_piece([&](const isl::set &set, const isl::multi_aff &piece) {
    if (isl::set within = set.intersect(where); !within.is_empty())
      pieces.push_back({set, piece.at(0), within.sample_point()});
  });
  if (pieces.empty())
    return constant(where.space(), 0);
  // One formula often holds on the other pieces too, where they are boundary cases.
  for (const Piece &candidate : pieces) {
    // Most fail at a point. The full comparison can take seconds if they have divisions.
    auto agreesAtSample = [&](const Piece &piece) {
      return valueAt(piece.formula, piece.sample).eq(valueAt(candidate.formula, piece.sample));
    };
    auto agrees = [&](const Piece &piece) {
      return &piece == &candidate || isl::pw_aff(piece.formula)
                                         .ne_set(candidate.formula)
                                         .intersect(piece.set)
                                         .is_disjoint(where);
    };
    if (pieces.size() == 1 ||
        (llvm::all_of(pieces, agreesAtSample) && llvm::all_of(pieces, agrees)))
      return candidate.formula;
  }
  isl::pw_aff result = pieces.pop_back_val().formula;
  for (const Piece &piece : pieces) {
    isl::set applies = piece.set.gist(where);
    result = result.subtract_domain(applies).union_add(piece.formula.intersect_domain(applies));
  }
  return result.coalesce();
}

std::optional<int64_t> constantValue(const isl::pw_aff &function) {
  // isl writes i / 2 where it knows that i is even, but cannot take the extremes of that.
  isl::pw_multi_aff whole = function.floor();
  isl::val least = whole.min_multi_val().at(0);
  if (!least.is_int() || !least.eq(whole.max_multi_val().at(0)))
    return std::nullopt;
  return toInteger(least);
}

std::optional<int64_t> toInteger(const isl::val &value) {
  if (!value.is_int() || value.gt(INT64_MAX) || value.lt(INT64_MIN))
    return std::nullopt;
  return value.num_si();
}

} // namespace gpuopt::poly
