#include "Scope.h"

#include "gpuopt/Plan/IndexSpace.h"

using namespace mlir;

namespace gpuopt {

constexpr StringLiteral indexPrefix = "__index";

std::string indexName(unsigned level) { return (indexPrefix + Twine(level)).str(); }

bool isIndexName(StringRef name) { return name.starts_with(indexPrefix); }

static SmallVector<std::string> indexNames(unsigned count) {
  return llvm::map_to_vector(llvm::seq(count), indexName);
}

isl::set bindIndices(const isl::set &set) { return poly::bind(set, indexNames(set.tuple_dim())); }

isl::pw_aff bindIndices(const isl::pw_aff &function) {
  return poly::bind(function, indexNames(poly::rank(function.space().domain())));
}

isl::set indexBelow(StringRef name, int64_t extent) {
  isl::aff index = poly::parameter(isl::space::unit(poly::context()), name);
  isl::space space = index.space().domain();
  return index.ge_set(poly::constant(space, 0))
      .intersect(index.lt_set(poly::constant(space, extent)));
}

poly::ExprEmitter Scope::emitter(OpBuilder &builder, Location loc) const {
  return {builder, loc, known, [this](StringRef name) {
            Value value = values.lookup(name);
            if (!value)
              throw isl::exception(("'" + name + "' is needed before it is known").str().c_str());
            return value;
          }};
}

Scope Scope::assuming(const isl::set &facts) const {
  Scope inner = *this;
  inner.known = known.intersect(facts);
  return inner;
}

bool Scope::isLoaded(const isl::set &condition) const {
  return llvm::any_of(bounds, [&](const BoundSite &site) {
    return involvesParameter(condition, BoundOp(site.bound).getName());
  });
}

bool Scope::isVarying(const isl::set &condition) const {
  return llvm::any_of(varying.keys(),
                      [&](StringRef name) { return involvesParameter(condition, name); });
}

const isl::set &Domains::of(StatementOp statement) {
  isl::set &domain = bound[statement];
  if (domain.is_null())
    domain = bindIndices(domainOf(statement));
  return domain;
}

const isl::set &Domains::without(StatementOp statement, const llvm::SmallBitVector &hidden) {
  isl::set &seen = projected[{statement, hidden}];
  if (!seen.is_null())
    return seen;
  isl::set rest = of(statement);
  for (unsigned at : llvm::reverse(llvm::seq<unsigned>(hidden.size())))
    if (hidden[at])
      rest = isl::manage(isl_set_project_out(rest.release(), isl_dim_param, at, 1));
  return seen = isl::manage(isl_set_remove_unknown_divs(rest.release()));
}

isl::set Domains::shadow(ArrayRef<Operation *> nodes, const Scope &scope, bool isUniform,
                         ArrayRef<std::string> also) {
  isl::set all = isl::set::empty(scope.known.space());
  for (Operation *node : nodes) {
    for (StatementOp statement : statementsIn(node)) {
      llvm::SmallBitVector hidden;
      for (const std::string &name : poly::parameterNames(of(statement).space()))
        hidden.push_back(!scope.sees(name, isUniform) && !llvm::is_contained(also, name));
      isl::set seen = without(statement, hidden);
      if (!seen.is_disjoint(scope.known))
        all = all.unite(seen);
    }
  }
  return all.coalesce();
}

} // namespace gpuopt
