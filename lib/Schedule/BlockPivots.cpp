// Blocks an elimination by splitting its index sets. A step takes a block of pivots, and each row
// or column of the triangle is *near*, within that block, or *far*. What has no far coordinate and
// no right-hand side is the diagonal block, what has one is a panel, and a sum with two is a
// product.
//
// A product that followed every step would read and write the whole matrix for a few terms. With a
// lag, a step updates only every so many strips, starting with the one that the next step needs, by
// the pivots of as many steps. Every element still gets its terms in the order of the pivots.

#include "Order.h"
#include "Pivots.h"
#include "Tree.h"
#include "gpuopt/Analysis/LocalDependences.h"
#include "gpuopt/Analysis/NestEdits.h"
#include "gpuopt/Analysis/Permits.h"
#include "gpuopt/Schedule/Elimination.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace gpuopt::scheduling {
namespace {

using Role = Coordinate::Role;

constexpr int64_t maxBlock = 4096, maxLag = 64;

isl::pw_multi_aff leading(const isl::space &space, unsigned count) {
  return poly::tuple(space, leadingDims(space, count));
}

/// Appends iterators that nothing uses or limits yet.
void addIterators(StatementOp statement, ArrayRef<StringRef> names) {
  auto domain = poly::parse<isl::set>(statement.getDomain());
  isl::space space = domain.space();
  for (StringRef wanted : names) {
    std::string name = poly::freshName(wanted, [&](StringRef one) {
      return parameterValue(statement->getParentOfType<NestOp>(), one) ||
             isl_space_find_dim_by_name(space.get(), isl_dim_set, one.str().c_str()) >= 0;
    });
    unsigned last = poly::rank(space);
    space = isl::manage(isl_space_set_dim_name(isl_space_add_dims(space.release(), isl_dim_set, 1),
                                               isl_dim_set, last, name.c_str()));
    statement.getBody()->addArgument(IndexType::get(statement.getContext()), statement.getLoc());
  }
  isl::pw_multi_aff old = leading(space, domain.tuple_dim());
  auto lift = [&](const isl::pw_multi_aff &function) { return function.pullback(old); };
  for (Access &access : accessesIn(statement))
    access.redirect(access.array, lift(access.subscripts()));
  editPermits(statement, lift);
  setSchedule(statement, lift(scheduleOf(statement)));
  statement.setOrder(
      poly::print(lift(poly::parse<isl::pw_multi_aff>(statement.getOrderAttr().getValue()))));
  statement.setDomain(poly::print(domain.preimage(old)));
}

/// A part of a statement's iterations, with its coordinates by the loops that they become.
struct Piece {
  const Eliminator *whole;
  /// Functions of the whole statement's iterators.
  Indices batch = {}, wide = {}, near = {};
  /// The places in `wide` of the far coordinates, and of the one that strips cut, if they do.
  SmallVector<size_t> far = {};
  std::optional<size_t> cut = {};
  /// It has further iterators for the step and the strip, which spare isl all divisions.
  StatementOp statement = nullptr;

  bool isProduct() const { return whole->isSum && near.empty() && wide.size() > 1; }
  isl::space space() const { return domainOf(statement).space(); }
  unsigned oldRank() const { return domainOf(whole->statement).tuple_dim(); }
  isl::pw_aff step() const { return poly::dimension(space(), oldRank()); }
  isl::pw_aff strip() const { return poly::dimension(space(), oldRank() + 1); }
  isl::pw_aff lift(const isl::pw_aff &value) const {
    return value.pullback(leading(space(), oldRank()));
  }
};

class Blocker {
public:
  Blocker(LoopOp loop, Elimination elimination, int64_t size, int64_t lag, int64_t nextNumber)
      : loop(loop), elimination(std::move(elimination)), depth(depthOf(loop)), size(size), lag(lag),
        nextNumber(nextNumber), builder(loop) {
    for (LoopOp outer : loopsAround(loop))
      taken.insert(outer.getName());
  }

  void run() {
    copyLoopFor(elimination.before);
    steps = LoopOp::create(builder, loop.getLoc(), newName("pivots"));
    copyLoopFor(elimination.after);
    pivotName = newName("pivot");
    builder.setInsertionPointToEnd(steps.getBody());
    for (const Eliminator &step : elimination.steps)
      split(step);
    for (ArrayRef<Piece *> group : groupPanels())
      addPanel(group);
    for (Piece &piece : pieces)
      if (piece.isProduct())
        addProduct(piece);
    loop.erase();
  }

private:
  std::string newName(StringRef wanted) {
    std::string name = poly::freshName(wanted, [&](StringRef one) { return taken.contains(one); });
    taken.insert(name);
    return name;
  }

  void copyLoopFor(ArrayRef<StatementOp> kept) {
    if (kept.empty())
      return;
    Operation *copy = builder.clone(*loop);
    for (auto [original, twin] : llvm::zip_equal(statementsIn(loop), statementsIn(copy)))
      if (!llvm::is_contained(kept, original))
        twin.erase();
    eraseEmptyLoops(copy);
  }

  /// Rises in the order of the pivots. Its blocks begin at multiples of the size in memory.
  isl::pw_aff progress(const isl::pw_aff &place) const {
    return elimination.isBackward ? place.neg().add_constant(-1) : place;
  }

  /// Where the block begins that comes so many `blocks` after the step's.
  isl::pw_aff startOf(const Piece &piece, int64_t blocks) const {
    return piece.step().add_constant(blocks).scale(size);
  }

  isl::pw_aff startOfStrip(const Piece &piece) const {
    return startOf(piece, 1).add(piece.strip().scale(lag * size));
  }

  void split(const Eliminator &step) {
    unsigned count = llvm::count_if(
        step.coordinates, [](const Coordinate &one) { return one.role == Role::triangle; });
    // The part with most of the work keeps the statement's number.
    for (unsigned farOnes : llvm::reverse(llvm::seq(1U << count))) {
      Piece piece{&step};
      for (const auto &[value, role] : step.coordinates) {
        size_t seen = piece.far.size() + piece.near.size();
        bool isFar = role == Role::triangle && (farOnes >> seen & 1) != 0;
        if (isFar)
          piece.far.push_back(piece.wide.size());
        if (role == Role::batch)
          piece.batch.push_back(value);
        else
          (isFar || role == Role::side ? piece.wide : piece.near).push_back(value);
      }
      if (lag > 1 && piece.isProduct() && !piece.far.empty())
        addWithStrips(piece);
      else
        add(piece);
    }
  }

  /// An element is needed in the step that reaches its row or its column, whichever comes first.
  void addWithStrips(Piece piece) {
    size_t row = piece.far.front(), column = piece.far.back();
    bool isUpper = domainOf(piece.whole->statement)
                       .is_subset(progress(piece.wide[row]).le_set(progress(piece.wide[column])));
    if (!isUpper) {
      piece.cut = column;
      add(piece);
    }
    piece.cut = row;
    add(piece, /*skipsDiagonal=*/!isUpper);
  }

  void add(Piece piece, bool skipsDiagonal = false) {
    piece.statement = cast<StatementOp>(builder.clone(*StatementOp(piece.whole->statement)));
    addIterators(piece.statement,
                 ArrayRef<StringRef>({"pivots", "strip"}).take_front(piece.cut ? 2 : 1));
    isl::set part = domainOf(piece.statement);
    auto from = [&](const isl::pw_aff &place, const isl::pw_aff &start) {
      part = part.intersect(progress(piece.lift(place)).ge_set(start));
    };
    auto until = [&](const isl::pw_aff &place, const isl::pw_aff &end) {
      part = part.intersect(progress(piece.lift(place)).lt_set(end));
    };
    isl::pw_aff end = startOf(piece, 1), farStart = piece.cut ? startOfStrip(piece) : end;
    from(piece.whole->pivot, startOf(piece, piece.cut ? 1 - lag : 0));
    until(piece.whole->pivot, end);
    for (const isl::pw_aff &place : piece.near)
      until(place, end);
    for (size_t at : piece.far)
      from(piece.wide[at], farStart.add_constant(skipsDiagonal && at != piece.cut ? size : 0));
    if (piece.cut) {
      until(piece.wide[*piece.cut], farStart.add_constant(size));
      part = part.intersect(farStart.ge_set(end));
    }
    if (part.is_empty())
      return piece.statement.erase();
    piece.statement.setDomain(poly::print(part.coalesce()));
    if (!pieces.empty() && pieces.back().whole == piece.whole)
      piece.statement.setNumbers({nextNumber++});
    pieces.push_back(piece);
  }

  /// The pieces that must share a loop over the pivots, the diagonal block first.
  SmallVector<SmallVector<Piece *>> groupPanels() {
    SmallVector<Piece *> members;
    DenseMap<Operation *, unsigned> positions;
    for (Piece &piece : pieces) {
      if (piece.isProduct())
        continue;
      positions[piece.statement] = members.size();
      members.push_back(&piece);
    }
    llvm::IntEqClasses classes(members.size());
    auto areAlike = [&](Operation *one, Operation *other) {
      const Piece &first = *members[positions.at(one)], &second = *members[positions.at(other)];
      return one != other && first.wide.size() == second.wide.size() &&
             first.batch.size() == second.batch.size();
    };
    auto statements = llvm::map_to_vector(members, [](Piece *piece) { return piece->statement; });
    for (const Dependence &dependence : findDependencesAmong(statements, areAlike))
      classes.join(positions.at(dependence.source.owner()), positions.at(dependence.sink.owner()));
    classes.compress();
    SmallVector<SmallVector<Piece *>> groups(classes.getNumClasses());
    for (auto [position, piece] : llvm::enumerate(members))
      groups[classes[position]].push_back(piece);
    llvm::sort(groups, [](ArrayRef<Piece *> first, ArrayRef<Piece *> second) {
      return std::pair(first.front()->wide.size(), first.front()) <
             std::pair(second.front()->wide.size(), second.front());
    });
    return groups;
  }

  LoopOp enter(StringRef name) {
    auto entered = LoopOp::create(builder, loop.getLoc(), name);
    builder.setInsertionPointToEnd(entered.getBody());
    return entered;
  }

  static Indices lift(const Piece &piece, ArrayRef<Indices> lists) {
    Indices lifted;
    for (const Indices &list : lists)
      for (const isl::pw_aff &value : list)
        lifted.push_back(piece.lift(value));
    return lifted;
  }

  void place(const Piece &piece, const Indices &inner) {
    Indices indices = poly::results(scheduleOf(piece.statement));
    indices.truncate(depth);
    indices.push_back(piece.step());
    indices.append(inner);
    setSchedule(piece.statement, poly::tuple(piece.space(), indices));
    piece.statement->moveBefore(builder.getBlock(), builder.getBlock()->end());
  }

  /// The loops get names of their own, since namesakes would follow one another's mapping.
  void addPanel(ArrayRef<Piece *> group) {
    const Piece &first = *group.front();
    builder.setInsertionPointToEnd(steps.getBody());
    for (size_t at : llvm::seq(first.batch.size() + first.wide.size()))
      enter(newName(at < first.batch.size() ? "batch" : "line"));
    LoopOp pivots = enter(pivotName);
    std::array<std::string, 2> names = {first.wide.empty() ? newName("row") : "",
                                        newName(first.wide.empty() ? "column" : "entry")};
    for (const Piece *piece : group) {
      builder.setInsertionPointToEnd(pivots.getBody());
      if (piece->near.size() > 1 && names[0].empty())
        names[0] = newName("row");
      for (StringRef name : ArrayRef(names).take_back(piece->near.size()))
        enter(name);
      place(
          *piece,
          lift(*piece, {piece->batch, piece->wide, {progress(piece->whole->pivot)}, piece->near}));
    }
    orderByDependences(llvm::to_vector(llvm::make_pointer_range(*pivots.getBody())));
  }

  /// The name of the user's loop that runs along `place`, if that is still free.
  std::string nameFor(const Piece &piece, const isl::pw_aff &place) {
    StatementOp original = piece.whole->statement;
    StringRef wanted = "line";
    for (auto [around, index] :
         llvm::zip_equal(loopsAround(original), poly::results(scheduleOf(original))))
      if (determines(original, depth, index, place))
        wanted = around.getName();
    return newName(wanted);
  }

  void addProduct(Piece &piece) {
    llvm::StringSet<> takenOutside = taken;
    builder.setInsertionPointToEnd(steps.getBody());
    isl::pw_aff pivot = piece.whole->pivot;
    for (const isl::pw_aff &value : piece.batch)
      enter(nameFor(piece, value));
    if (piece.cut)
      enter(newName("strip"));
    for (const isl::pw_aff &value : llvm::concat<isl::pw_aff>(piece.wide, MutableArrayRef(pivot)))
      enter(nameFor(piece, value));
    taken = std::move(takenOutside);

    // A sum that may be reordered runs as memory does.
    bool isFree = llvm::any_of(permitsOf(piece.statement),
                               [](PermitAttr permit) { return permit.getCombining().has_value(); });
    Indices indices = lift(piece, {piece.batch, piece.wide, {isFree ? pivot : progress(pivot)}});
    if (piece.cut) {
      isl::pw_aff &cut = indices[piece.batch.size() + *piece.cut], start = startOfStrip(piece);
      cut = elimination.isBackward ? cut.add(start).add_constant(size) : cut.sub(start);
      indices.insert(indices.begin() + piece.batch.size(), piece.strip());
    }
    place(piece, indices);
  }

  LoopOp loop, steps;
  Elimination elimination;
  unsigned depth;
  int64_t size, lag, nextNumber;
  OpBuilder builder;
  SmallVector<Piece, 0> pieces;
  llvm::StringSet<> taken;
  std::string pivotName;
};

} // namespace

LogicalResult blockPivots(LoopOp loop, int64_t size, int64_t lag, int64_t firstNumber,
                          Location loc) {
  if (size < 2 || size > maxBlock || lag < 1 || lag > maxLag)
    return emitError(loc) << "a step takes 2 to " << maxBlock << " pivots, and the lag is 1 to "
                          << maxLag;
  if (failed(checkNewNumber(loop->getParentOfType<NestOp>(), firstNumber, loc)))
    return failure();
  for (LoopOp inner : loopsIn(loop))
    if (inner.getMapping() || !stagesOf(inner).empty() || inner.getUnroll() ||
        inner.getVectorize() || inner.getPipeline())
      return emitError(loc) << "loop '" << inner.getName() << "' is already mapped, unrolled or "
                            << "staged, and would be replaced; block the pivots first";
  FailureOr<Elimination> elimination = findElimination(loop, loc);
  if (failed(elimination))
    return failure();
  Blocker(loop, std::move(*elimination), size, lag, firstNumber).run();
  return success();
}

} // namespace gpuopt::scheduling
