// isl's C++ bindings, and the operations on dimensions that they lack.
//
// isl reports errors by throwing isl::exception. LLVM is built without exceptions, so every pass
// and transform op that uses isl goes through `guarded`.

#ifndef GPUOPT_POLYHEDRAL_ISL_H
#define GPUOPT_POLYHEDRAL_ISL_H

#include "mlir/IR/Location.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringMap.h"

#include <isl/cpp.h>
#include <optional>
#include <sstream>

namespace gpuopt::poly {

/// This thread's isl context.
isl::ctx context();

/// Runs `work` with a limit on isl's effort. A failure of isl becomes an error at `loc`.
llvm::LogicalResult guarded(mlir::Location loc, llvm::function_ref<llvm::LogicalResult()> work);

/// The same few texts are read over and over and isl's parser is slow, so results are kept.
template <typename T>
T parse(llvm::StringRef text) {
  constexpr unsigned maxEntries = 4096;
  thread_local llvm::StringMap<T> parsed;
  if (parsed.size() >= maxEntries)
    parsed.clear();
  T &entry = parsed[text];
  if (entry.is_null())
    entry = T(context(), text.str());
  return entry;
}

template <typename T>
std::optional<T> tryParse(llvm::StringRef text) {
  try {
    return parse<T>(text);
  } catch (const isl::exception &) {
    return std::nullopt;
  }
}

template <typename T>
std::string print(const T &object) {
  std::ostringstream text;
  text << object;
  return text.str();
}

/// `wanted`, changed if need be so that isl reads it as a name and `isTaken` is false for it.
std::string freshName(llvm::StringRef wanted, llvm::function_ref<bool(llvm::StringRef)> isTaken);

/// The number of dimensions of a set space.
unsigned rank(const isl::space &space);
isl::space setSpace(unsigned rank);
std::vector<std::string> parameterNames(const isl::space &space);

/// Functions on the set space `domain`.
isl::aff constant(const isl::space &domain, int64_t value);
isl::aff dimension(const isl::space &domain, unsigned position);
isl::aff parameter(const isl::space &domain, llvm::StringRef name);

/// The function on `domain` with the given results, which may be none.
isl::pw_multi_aff tuple(const isl::space &domain, llvm::ArrayRef<isl::pw_aff> results);
llvm::SmallVector<isl::pw_aff> results(const isl::pw_multi_aff &function);

/// Keeps the first `count` dimensions, and projects out the rest.
isl::set prefix(const isl::set &set, unsigned count);
/// Relates the first `count` dimensions of `set` to the rest.
isl::map splitAt(const isl::set &set, unsigned count);

/// A superset of `set` with linear constraints only.
isl::set withoutDivisions(const isl::set &set);

/// As `is_subset`, which is slow to see that a set with divisions lies in itself.
bool isSubset(const isl::set &part, const isl::set &whole);

/// Turns the dimensions of a set, or the inputs of a function, into parameters.
isl::set bind(const isl::set &set, llvm::ArrayRef<std::string> names);
isl::pw_aff bind(const isl::pw_aff &function, llvm::ArrayRef<std::string> names);

/// A total function that agrees with `function` on `where`, in as few pieces as that allows.
isl::pw_aff simplified(const isl::pw_aff &function, const isl::set &where);

/// The value of a function that has the same one wherever it is defined.
std::optional<int64_t> constantValue(const isl::pw_aff &function);
/// The value of a finite integer that fits.
std::optional<int64_t> toInteger(const isl::val &value);

} // namespace gpuopt::poly

#endif
