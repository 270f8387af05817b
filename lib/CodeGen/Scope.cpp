#include "Scope.h"

#include "IndexSpace.h"

using namespace mlir;

namespace gpuopt {

std::string indexName(unsigned level) { return "__index" + std::to_string(level); }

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

isl::set Domains::shadow(ArrayRef<Operation *> nodes, const Scope &scope, bool isUniform,
                         ArrayRef<std::string> also) {
  isl::set all = isl::set::empty(scope.known.space());
  for (Operation *node : nodes) {
    for (StatementOp statement : statementsIn(node)) {
      isl::set seen = of(statement);
      std::vector<std::string> names = poly::parameterNames(seen.space());
      for (size_t at : llvm::reverse(llvm::seq(names.size())))
        if (!scope.sees(names[at], isUniform) && !llvm::is_contained(also, names[at]))
          seen = isl::manage(isl_set_project_out(seen.release(), isl_dim_param, at, 1));
      seen = isl::manage(isl_set_remove_unknown_divs(seen.release()));
      if (!seen.is_disjoint(scope.known))
        all = all.unite(seen);
    }
  }
  return all.coalesce();
}

} // namespace gpuopt
