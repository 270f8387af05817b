#ifndef GPUOPT_FRONTEND_COUNTERRANGE_H
#define GPUOPT_FRONTEND_COUNTERRANGE_H

#include "Arguments.h"
#include "Arithmetic.h"
#include "CountedLoop.h"

namespace gpuopt::frontend {

/// With a step up to this, a 64-bit counter needs 2^40 iterations to go round, which never end.
inline constexpr int64_t maxSmallStep = 1 << 24;

/// The values in the header of a counted loop.
struct LoopHeader {
  struct Limit {
    bool isInclusive() const { return op == clang::BO_LE || op == clang::BO_GE; }

    clang::BinaryOperatorKind op;
    /// For a pointer, an `index` that counts from where it starts.
    Number bound;
    /// It may have no value.
    Number offset;
    bool subtractsOffset;
  };

  const CountedLoop &loop;
  /// A pointer has no value.
  Number start;
  SmallVector<Limit, 1> limits;
  /// An `index`, positive in a loop that ends.
  Value step;
};

/// A counter's values as `index`, negated if the loop is downward, so that the step is positive.
/// They are right for any start and limits, as long as the counter does not wrap around.
class LoopRange {
public:
  LoopRange(Emitter &b, const LoopHeader &header);

  /// Whether a loop can run from `begin` to `end`. If not, it counts trips.
  bool hasPlainStep() const;
  Value tripCount();
  Value after(Value trips);
  /// The value that ends the loop.
  Value last();

  Value begin, end, step;

private:
  Value endOf(const LoopHeader &header, const LoopHeader::Limit &limit);
  void measure(const LoopHeader &header);

  Emitter &b;
  /// Where limits may be extreme: whether the first test passes, and if so how far the counter may
  /// move from its start, as an unsigned `i64`.
  Value runs, reach;
};

/// Whether arithmetic in `type` wraps around, as opposed to never overflowing.
bool wrapsAround(QualType type, const clang::ASTContext &ast);

/// Has the stub check that the counter cannot wrap around and still reach a limit. Fails if the
/// arguments cannot tell.
bool requireNoWrapping(Emitter &b, Prologue &prologue, const LoopHeader &header);

} // namespace gpuopt::frontend

#endif
