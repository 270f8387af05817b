// The attributes named `gpuopt.*` that the stages leave on ops and arguments for one another. An
// entry here is all that one needs: its C++ name in `gpuopt::attr`, its verifier and its row in the
// reference are generated.

#ifndef GPUOPT_DIALECT_DISCARDABLE_TD
#define GPUOPT_DIALECT_DISCARDABLE_TD

include "llvm/TableGen/SearchableTable.td"
include "mlir/IR/OpBase.td"

class CamelCase<string words> {
  defvar letters = "abcdefghijklmnopqrstuvwxyz";
  string result = !foldl(words, !foreach(at, !range(26), !substr(letters, at, 1)), text, letter,
                         !subst("_" # letter, !toupper(letter), text));
}

// A host is the name of an op, `DIALECT.*`, `*`, `argument of OP` or `pointer of OP`.
class Discardable<string mnemonic, AttrConstraint type, list<string> hosts, string meaning>
    : AttrConstraint<type.predicate, type.summary, "fits_" # mnemonic> {
  string Name = "gpuopt." # mnemonic;
  string Hosts = !interleave(hosts, ", ");
  string Fits = cppFunctionName;

  string declaration = "static constexpr ::llvm::StringLiteral " # CamelCase<mnemonic>.result #
                       " = \"" # Name # "\";";
  string row = "| `" # Name # "` | " # summary # " | `" # !interleave(hosts, "`, `") # "` | " #
               !subst("\n      ", " ", meaning) # " |";
}

// For the attributes of Attributes.td, which are defined after the dialect.
class Own<string cppName, string mnemonic>
    : AttrConstraint<CPred<"::llvm::isa<::gpuopt::" # cppName # ">($_self)">,
                     "#gpuopt." # mnemonic>;
class Described<AttrConstraint type, string text> : AttrConstraint<type.predicate, text>;
class Tuple<int size> : AllAttrOf<[DenseI64ArrayAttr, DenseArrayCount<size>]>;
class ListOf<AttrConstraint type, string text>
    : TypedArrayAttrBase<Attr<type.predicate, type.summary>, text>;

def Flag : Described<UnitAttr, "unit">;
def Text : Described<StrAttr, "string">;
def Count : Described<ConfinedAttr<I64Attr, [IntNonNegative]>, "i64 >= 0">;
def Positive : Described<ConfinedAttr<I64Attr, [IntPositive]>, "i64 > 0">;
def Numbers : Described<DenseI64ArrayAttr, "array of i64">;
def FlagOrFalse : AttrConstraint<
    Or<[Flag.predicate, CPred<"$_self == ::mlir::BoolAttr::get($_self.getContext(), false)">]>,
    "unit or false">;
def PositiveByName : AttrConstraint<
    And<[DictionaryAttr.predicate,
         Concat<"::llvm::all_of(::llvm::cast<::mlir::DictionaryAttr>($_self), "
                "[](::mlir::NamedAttribute entry) { return ",
                SubstLeaves<"$_self", "entry.getValue()", Positive.predicate>, "; })">]>,
    "dictionary of i64 > 0">;

defvar kernels = ["gpu.func", "llvm.func"];
defvar accesses = ["gpuopt.read", "gpuopt.write", "gpuopt.atomic"];

defset list<Discardable> GPUOpt_Discardables = {
  // From the frontend.
  def : Discardable<"interface", Own<"InterfaceAttr", "interface">, ["func.func"],
    [{How C calls the function, as text. It becomes `c.signature` when the IR is read.}]>;
  def : Discardable<"argument", Own<"ArgumentAttr", "argument">, ["argument of func.func"],
    [{Where the argument comes from.}]>;
  def : Discardable<"on_entry", Own<"OnEntryAttr", "on_entry">, ["argument of func.func"],
    [{No parameter holds the argument, and the stub evaluates it.}]>;
  def : Discardable<"name", Text, ["*", "argument of func.func", "argument of gpu.func"],
    [{What the source calls a loop, a variable, a value or an argument.}]>;
  def : Discardable<"text", Text, ["scf.for", "scf.while", "scf.if", "memref.store"],
    [{For `print_code`: the C of a loop's header, of a branch's condition, or of a jump.}]>;
  def : Discardable<"downward", Flag, ["scf.for"],
    [{The induction variable is minus the C's counter.}]>;
  def : Discardable<"align", Described<ConfinedAttr<I64Attr, [IntPositivePowerOf2]>, "power of 2">,
    ["gpuopt.array"],
    [{The elements are aligned to only this many bytes, which is less than their type is.}]>;
  def : Discardable<"exact", Flag, ["arith.*", "math.*", "complex.*", "llvm.*"],
    [{The op rounds as IEEE 754 says, and is neither contracted nor regrouped.}]>;

  // From raising.
  def : Discardable<"number", Count, ["gpuopt.source"],
    [{The number of the statement that the assignment belongs to.}]>;
  def : Discardable<"estimate", Flag, ["gpuopt.range"],
    [{The ends depend on data, and the inspector finds the real ones.}]>;
  def : Discardable<"declared", Flag, ["gpuopt.range"],
    [{The estimate rests on the array's declared first size, so accesses may lie beyond it.}]>;
  def : Discardable<"approximate", Flag, ["pointer of func.func"],
    [{In an inspector: the device may round differently on the way to the pointer's addresses, so
      its estimates are copied too.}]>;
  def : Discardable<"guarded", Flag, ["pointer of func.func"],
    [{In an inspector: the device may compute other addresses, so the kernels' twins run.}]>;
  def : Discardable<"if_staged", Count, ["gpuopt.require"],
    [{Planning drops the requirement unless the argument with this number is `gpuopt.staged`.}]>;
  def : Discardable<"search", Count, ["gpuopt.load", "gpuopt.store"],
    [{It belongs to the search with this number: a minimum or maximum, and the companions that are
      stored whenever that is replaced. All carry its `update`.}]>;

  // From the schedule.
  def : Discardable<"running", Count, ["gpuopt.load", "gpuopt.store"],
    [{It touches the running value with this number, of the statement's `scan`.}]>;
  def : Discardable<"appends", Count, ["gpuopt.store"],
    [{The running value with this number gives it another element in each iteration.}]>;
  def : Discardable<"size", Own<"SizeAttr", "size">, ["pointer of func.func"],
    [{The pointer's entry in the recipe's size table.}]>;
  def : Discardable<"fast_math", Flag, ["func.func"],
    [{Approximate division, roots and transcendentals are allowed.}]>;
  def : Discardable<"specializations",
    ListOf<Own<"SpecializationAttr", "specialization">, "list of #gpuopt.specialization">, ["func.func"],
    [{The versions that are still to be made.}]>;
  def : Discardable<"selects", Text, ["arith.select"],
    [{The condition of a `version`. The result is a parameter of the nest, 1 where that version runs
      and otherwise 0.}]>;
  def : Discardable<"resident_blocks_by_kernel", PositiveByName, ["func.func"],
    [{The `gpuopt.resident_blocks` of the kernels, by their names in the recipe.}]>;
  def : Discardable<"skeleton", Own<"SkeletonAttr", "skeleton">, ["gpuopt.loop"],
    [{The loop, with all that it holds, becomes kernels of this form.}]>;
  def : Discardable<"guarded_kernels", ListOf<Text, "list of strings">, ["func.func"],
    [{The kernels, by their names in the recipe, whose full tiles get no version of their own.}]>;
  def : Discardable<"mapped", Text, ["gpuopt.statement"],
    [{The kernel that a `map` put the statement in. Later ones leave its loops alone.}]>;
  def : Discardable<"tensorize", Own<"TensorizeAttr", "tensorize">, ["gpuopt.statement"],
    [{It is to run on the matrix units.}]>;
  def : Discardable<"matrix_precision", Text, ["func.func"],
    [{The coarsest `precision` of its inexact products on matrix units, `native` for halves.}]>;
  def : Discardable<"window", Positive, ["gpuopt.array"],
    [{Its shared stages serve indirect reads from windows of this many elements.}]>;
  def : Discardable<"linear_filter", Flag, ["gpuopt.array"],
    [{In a texture, the hardware may do its linear interpolations.}]>;

  // From planning.
  def : Discardable<"iterators", Text, ["gpuopt.statement"],
    [{The domain is the indices of the loops around it, and this function of them gives the block
      arguments, the C's own counters.}]>;
  def : Discardable<"product", Own<"ProductAttr", "product">, ["gpuopt.loop"],
    [{All threads of a block run this nest together, on the matrix units.}]>;
  def : Discardable<"block_copy", Flag, ["gpuopt.statement"],
    [{The threads of a block together copy a shared buffer in or out, in the two loops around it.}]>;
  def : Discardable<"staged", Flag, ["pointer of func.func"],
    [{Copies on the chip read all of the pointer's estimates.}]>;
  def : Discardable<"lifetime", Count, ["gpuopt.buffer"],
    [{No value in these registers outlives an iteration of the loops above this depth.}]>;
  def : Discardable<"swizzle", Described<I64Attr, "i64">, ["gpuopt.buffer"],
    [{The `swizzle` of its stage.}]>;
  def : Discardable<"pack", Text, ["gpuopt.buffer"], [{The `pack` of its stage.}]>;
  def : Discardable<"records", Flag, ["gpuopt.buffer"],
    [{It belongs to a window. It is named after its array but partly filled, so no stage copies
      it.}]>;
  def : Discardable<"unasked", Flag, ["gpuopt.await"],
    [{No recipe asked for it, so a chip without asynchronous copies gets no remark.}]>;
  def : Discardable<"shortcut", Flag, ["scf.if"],
    [{The condition is a register, and both branches are right if it is true.}]>;
  def : Discardable<"last_place", Flag, ["math.fma", "llvm.*"],
    [{In `f32`, on a floor: the second factor is the unit in the last place of the result, and the
      addend is a multiple of it.}]>;
  def : Discardable<"specialized", Text, ["gpuopt.kernel", "gpu.launch"],
    [{A label for the values that it was made for, such as `n4096`.}]>;

  // In launch IR.
  def : Discardable<"kernel", Text, ["gpu.launch", "gpu.launch_func"] # kernels,
    [{The kernel's name in the recipe.}]>;
  def : Discardable<"unroll", Count, ["scf.for"],
    [{The body is to be repeated this many times, 0 meaning fully.}]>;
  def : Discardable<"vectorize", FlagOrFalse,
    ["scf.for", "memref.load", "memref.store"] # accesses,
    [{The loop is to be unrolled fully, and the accesses from it merged. `false` marks the
      compiler's own copies, about which there are no remarks.}]>;
  def : Discardable<"fast_path", Flag, ["scf.if"],
    [{The `else` branch is right whatever the condition, so the general version has only that.}]>;
  def : Discardable<"spill", Flag, ["memref.alloca"],
    [{It belongs in local memory, so no loop is unrolled for its sake.}]>;

  // From the kernel passes.
  def : Discardable<"version", Text, ["gpu.launch"],
    [{The name of this version of the kernel. The last, which runs anything, is `general`.}]>;
  def : Discardable<"element", Numbers, accesses,
    [{A number for the array, its field or -1, and then for each subscript a number for its varying
      part, and its constant.}]>;
  def : Discardable<"non_negative", Flag, ["arith.divui", "arith.remui"],
    [{The dividend's top bit is clear.}]>;
  def : Discardable<"deferred", Flag, ["complex.mul"],
    [{The plain formula will do, since a later test repeats the work if it fails.}]>;
  def : Discardable<"rare", Flag, ["scf.yield"],
    [{It ends a branch for operands that ordinary data does not have.}]>;
  def : Discardable<"constants", ListOf<Tuple<4>, "list of arrays of 4 i64">,
    ["gpu.launch", "gpu.launch_func"],
    [{The number of the argument and its `gpuopt.constant`, for each pointer that has one. The
      argument is the function's on a `gpu.launch`, and the kernel's on a `gpu.launch_func`.}]>;
  def : Discardable<"constant", Described<Tuple<3>, "array of 3 i64">, ["pointer of gpu.func"],
    [{`first, position, bytes`: the kernel reads a copy in constant memory, where `position` stands
      for the pointer's offset `first`.}]>;
  def : Discardable<"watcher", Text, ["gpu.launch_func"],
    [{The name of a twin of the kernel that guards its accesses.}]>;
  def : Discardable<"watched", Numbers, ["gpu.launch_func"],
    [{The operands that the twin guards. It also takes an alarm, and then the offsets
      `[begin, end)` that are allowed for each of these.}]>;
  def : Discardable<"resident_blocks", Positive, kernels,
    [{How many of its blocks must fit on one multiprocessor.}]>;
  def : Discardable<"target", Own<"TargetAttr", "target">, ["gpu.module"],
    [{The chip that the kernels are for.}]>;
  def : Discardable<"plan", Count, ["gpu.module"],
    [{The number of the plan whose kernels it holds, 0 if absent.}]>;

  // On lowered kernels.
  def : Discardable<"dynamic_shared_bytes", Positive, ["llvm.func"],
    [{What a launch must ask for. It is absent where all shared memory is static.}]>;
  def : Discardable<"sim_parameters", ListOf<ArrayAttr, "list of lists">, ["llvm.func"],
    [{For the simulator: the name, role and shared bytes of each parameter.}]>;
  def : Discardable<"sim_sites", Described<ArrayAttr, "list">, ["llvm.func"],
    [{For the simulator: the source locations that its reports name.}]>;
  def : Discardable<"sim_fields", Numbers, ["llvm.func"],
    [{For the simulator: the integer fields of `gpuopt_sim_kernel`, in order.}]>;
}

// Only in the reference: in the dialect's header, each change of a row would rebuild everything.
#ifdef GPUOPT_REFERENCE
defvar GPUOpt_DiscardableRows = !interleave(
    ["| Attribute | Type | Stands on | Meaning |", "|---|---|---|---|"] #
    !foreach(entry, GPUOpt_Discardables, entry.row), "\n    ");
#else
defvar GPUOpt_DiscardableRows = "(See Discardable.td.)";
#endif

def Discardables : GenericTable {
  let FilterClass = "Discardable";
  let Fields = ["Name", "summary", "Hosts", "Fits"];
  string TypeOf_Fits = "code";
}

#endif
