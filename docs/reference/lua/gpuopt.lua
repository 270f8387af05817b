---@meta _
-- Written by scripts/annotations from the manual.

---A loop's name, or its level: from 1, outermost first.
---@alias gpuopt.Loop string|number

---A loop for each hardware dimension, or a list of loops that share one.
---@alias gpuopt.Dimensions (gpuopt.Loop|gpuopt.Loop[])[]

---Numbers of elements by array, each a number or a C expression.
---@alias gpuopt.Sizes table<string, number|string>

---@class gpuopt.Access
---@field array string
---@field writes boolean
---@field element_bytes integer
---@field dimensions {loops: string[], indirect: boolean, stride?: integer}[]

strided = 0
counted = 1

-- What CUDA-CHiLL's recipes expect.
global, shared, texture = 0, 1, 2
sync, dest, C, VERSION = true, "C", "C", "gpuopt"

---Loads the function. The path is relative to the recipe. `{unroll_swaps = true}` keeps a time
---loop that swaps pointers off the host.
---@param file string
---@param procedure string
---@param loading? {unroll_swaps?: boolean}
function init(file, procedure, loading) end

---Assumes an affine fact about integer parameters. The host stub checks it. Refused if it
---contradicts another.
---@param fact string|string[]
function known(fact) end

---Assumes an affine fact about integer parameters. The host stub checks it. Refused if it
---contradicts another.
---@param name string
---@param value number
function known(name, value) end

---Adds a version in which these integer parameters, and the bounds and strides that follow from
---them, are constants. The host picks it when they have these values, and otherwise the general
---one. Each call adds a version; those that fix more parameters are tried first. A struct's field
---is `["box.x"] = 8`. Refused for other names, and for values that do not fit or that contradict
---`known`.
---@param arguments table<string, number>
function specialize(arguments) end

---Schedules and maps the nests that the recipe has not.
---@param options? {precision?: string, reassociate?: boolean, sizes?: gpuopt.Sizes, uneven_rows?: boolean}
---@return string
function auto_schedule(options) end

---Allows approximate division, roots and transcendentals.
function fast_math() end

---Returns the first value, or the one from `--set name=value`, which may be any number if the
---values are numbers, or the tuner's choice.
---@generic T
---@param name string
---@param values T[]
---@return T
function tunable(name, values) end

---Rules out values of the tunables. The tuner skips them, and elsewhere they are refused.
---@param condition boolean
---@param reason? string
function constraint(condition, reason) end

---Tiles `loops[N]` by `sizes[N]`. `names.lN_control` names the new control loop, and
---`names.lN_tile` may rename the tile loop. `order` is the final nesting, as for `permute`. A
---`counted` control loop (the default) numbers the tiles; a `strided` one runs over their
---beginnings. A size measures index values, so a tile of a step-2 loop has half as many
---iterations. Tiles begin at the loop's lower bound, or with `names.lN_aligned = true` at
---multiples of the size, which wide accesses need. With `names.lN_fixed = true` they lie at those
---multiples and have the same numbers whatever the outer indices are, so that all rows of a
---triangle share their slabs.
---
---Refused if a size is below 1, a new name is taken, or the nest would be more than 32 loops deep.
---@param loops gpuopt.Loop[]
---@param sizes number[]
---@param names table<string, string|boolean>
---@param order? string[]
---@param method? 0|1
function tile_by_index(loops, sizes, names, order, method) end

---Tiles `loops[N]` by `sizes[N]`. `names.lN_control` names the new control loop, and
---`names.lN_tile` may rename the tile loop. `order` is the final nesting, as for `permute`. A
---`counted` control loop (the default) numbers the tiles; a `strided` one runs over their
---beginnings. A size measures index values, so a tile of a step-2 loop has half as many
---iterations. Tiles begin at the loop's lower bound, or with `names.lN_aligned = true` at
---multiples of the size, which wide accesses need. With `names.lN_fixed = true` they lie at those
---multiples and have the same numbers whatever the outer indices are, so that all rows of a
---triangle share their slabs.
---
---Refused if a size is below 1, a new name is taken, or the nest would be more than 32 loops deep.
---@param s number
---@param loops gpuopt.Loop[]
---@param sizes number[]
---@param names table<string, string|boolean>
---@param order? string[]
---@param method? 0|1
function tile_by_index(s, loops, sizes, names, order, method) end

---Puts the listed loops outermost, and the others inside them in their present order. A statement
---beside a loop that moves outwards gets its own copy of the loops that it leaves.
---
---Refused if a loop is listed twice, or the final order reverses a dependence.
---@param order gpuopt.Loop[]
function permute(order) end

---Puts the listed loops outermost, and the others inside them in their present order. A statement
---beside a loop that moves outwards gets its own copy of the loops that it leaves.
---
---Refused if a loop is listed twice, or the final order reverses a dependence.
---@param s number
---@param order gpuopt.Loop[]
function permute(s, order) end

---Merges nested loops into one that counts their iterations from 0, the last loop fastest. It can
---be tiled, mapped, staged and vectorized like any other, so short loops with run-time extents
---fill whole tiles. The loops first move together, to where the outermost of them stands, and
---statements between them are distributed.
---@param loops gpuopt.Loop[]
---@param name string
function collapse(loops, name) end

---Merges nested loops into one that counts their iterations from 0, the last loop fastest. It can
---be tiled, mapped, staged and vectorized like any other, so short loops with run-time extents
---fill whole tiles. The loops first move together, to where the outermost of them stands, and
---statements between them are distributed.
---@param s number
---@param loops gpuopt.Loop[]
---@param name string
function collapse(s, loops, name) end

---Subtracts the lower bound from the index. A step stays.
---@param loop gpuopt.Loop
function normalize_index(loop) end

---Subtracts the lower bound from the index. A step stays.
---@param s number
---@param loop gpuopt.Loop
function normalize_index(s, loop) end

---Moves the loop out to level `outer`, and normalizes it.
---@param loop gpuopt.Loop
---@param outer gpuopt.Loop
---@param method? 0|1
function tile(loop, outer, method) end

---Moves the loop out to level `outer`, and normalizes it.
---@param s number
---@param loop gpuopt.Loop
---@param outer gpuopt.Loop
---@param method? 0|1
function tile(s, loop, outer, method) end

---Tiles one loop, with the control loop at level `outer`. `""` keeps the name. Size 0 adds a
---control loop of one iteration; size 1 only moves and renames.
---@param loop gpuopt.Loop
---@param size number
---@param outer gpuopt.Loop
---@param tile_name string
---@param control_name string
---@param method? 0|1
function tile(loop, size, outer, tile_name, control_name, method) end

---Tiles one loop, with the control loop at level `outer`. `""` keeps the name. Size 0 adds a
---control loop of one iteration; size 1 only moves and renames.
---@param s number
---@param loop gpuopt.Loop
---@param size number
---@param outer gpuopt.Loop
---@param tile_name string
---@param control_name string
---@param method? 0|1
function tile(s, loop, size, outer, tile_name, control_name, method) end

---Before: `i` in `[0, n)`
---
---After: `i` in `[d, n + d)`, for `S` alone
---@param loop gpuopt.Loop
---@param d number
function shift(loop, d) end

---Before: `i` in `[0, n)`
---
---After: `i` in `[d, n + d)`, for `S` alone
---@param statements number|number[]
---@param loop gpuopt.Loop
---@param d number
function shift(statements, loop, d) end

---Before: `i` in `[a, b)`
---
---After: `i` in `[v, v + b - a)`
---@param loop gpuopt.Loop
---@param v number
function shift_to(loop, v) end

---Before: `i` in `[a, b)`
---
---After: `i` in `[v, v + b - a)`
---@param s number
---@param loop gpuopt.Loop
---@param v number
function shift_to(s, loop, v) end

---Before: `i++`
---
---After: `i += f`
---
---Refused if: `f` is 0
---@param loop gpuopt.Loop
---@param f number
function scale(loop, f) end

---Before: `i++`
---
---After: `i += f`
---
---Refused if: `f` is 0
---@param statements number|number[]
---@param loop gpuopt.Loop
---@param f number
function scale(statements, loop, f) end

---Before: `i` in `[0, n)`
---
---After: `i` in `(-n, 0]`
---@param loop gpuopt.Loop
function reverse(loop) end

---Before: `i` in `[0, n)`
---
---After: `i` in `(-n, 0]`
---@param statements number|number[]
---@param loop gpuopt.Loop
function reverse(statements, loop) end

---Before: `j` at level k
---
---After: `a1 * i1 + ... + ak * j`
---
---Refused if: `ak` is 0
---@param loop gpuopt.Loop
---@param factors number[]
function skew(loop, factors) end

---Before: `j` at level k
---
---After: `a1 * i1 + ... + ak * j`
---
---Refused if: `ak` is 0
---@param statements number|number[]
---@param loop gpuopt.Loop
---@param factors number[]
function skew(statements, loop, factors) end

---Before: the index vector
---
---After: the matrix times it, plus an optional last column
---
---Refused if: the matrix is singular, or the nest imperfect
---@param matrix number[][]
function nonsingular(matrix) end

---Before: the index vector
---
---After: the matrix times it, plus an optional last column
---
---Refused if: the matrix is singular, or the nest imperfect
---@param s number
---@param matrix number[][]
function nonsingular(s, matrix) end

---Before: one loop
---
---After: two; `s` keeps the part that satisfies the condition, in which `L2` is the index at level
---2
---
---Refused if: it is not affine, or a part is always empty
---
---`split` and `peel` return the numbers of the new statements.
---@param loop gpuopt.Loop
---@param inequality string
---@return integer ...
function split(loop, inequality) end

---Before: one loop
---
---After: two; `s` keeps the part that satisfies the condition, in which `L2` is the index at level
---2
---
---Refused if: it is not affine, or a part is always empty
---
---`split` and `peel` return the numbers of the new statements.
---@param s number
---@param loop gpuopt.Loop
---@param inequality string
---@return integer ...
function split(s, loop, inequality) end

---Before: one loop
---
---After: the first `n` iterations, or the last `-n`, as new statements
---
---Refused if: that end is loaded from memory, or a part is always empty
---@param loop gpuopt.Loop
---@param n? number
---@return integer ...
function peel(loop, n) end

---Before: one loop
---
---After: the first `n` iterations, or the last `-n`, as new statements
---
---Refused if: that end is loaded from memory, or a part is always empty
---@param s number
---@param loop gpuopt.Loop
---@param n? number
---@return integer ...
function peel(s, loop, n) end

---Before: sibling loops
---
---After: one, named as the first, with the bodies in the order of their dependences; without `S`,
---those of the same name
---
---Refused if: they do not share their outer loops, or are mapped differently
---@param loop gpuopt.Loop
function fuse(loop) end

---Before: sibling loops
---
---After: one, named as the first, with the bodies in the order of their dependences; without `S`,
---those of the same name
---
---Refused if: they do not share their outer loops, or are mapped differently
---@param statements number|number[]
---@param loop gpuopt.Loop
function fuse(statements, loop) end

---Before: one loop
---
---After: one for each statement, in the order of their dependences
---
---Refused if: they are not all in that loop
---@param loop gpuopt.Loop
function distribute(loop) end

---Before: one loop
---
---After: one for each statement, in the order of their dependences
---
---Refused if: they are not all in that loop
---@param statements number|number[]
---@param loop gpuopt.Loop
function distribute(statements, loop) end

---Before: sibling loops
---
---After: fused wherever that is legal
---
---`original` fuses what it can, and `distribute` undoes that:.
function original() end

---After: the loop is renamed; in a kernel, a name such as `tx` maps it
---
---Refused if: the name is taken
---@param old gpuopt.Loop
---@param new string
function rename_index(old, new) end

---After: the loop is renamed; in a kernel, a name such as `tx` maps it
---
---Refused if: the name is taken
---@param s number
---@param old gpuopt.Loop
---@param new string
function rename_index(s, old, new) end

---Copies the loop, with all that is inside it, for the sizes that meet the condition. The host
---runs the copy for those and the original for all others, so each can get the schedule that suits
---it. The command returns the numbers of the copy's statements. Of several versions the first that
---fits runs.
---
---The condition compares sums and products of integer parameters. `and` joins comparisons, and
---alternatives stand in parentheses: `"(m <= 16 or n <= 16) and m * n >= 4096"`. The copy can rely
---on the affine comparisons outside parentheses, so here its loop `j` can be unrolled fully.
---@param loop gpuopt.Loop
---@param condition boolean
function version(loop, condition) end

---Copies the loop, with all that is inside it, for the sizes that meet the condition. The host
---runs the copy for those and the original for all others, so each can get the schedule that suits
---it. The command returns the numbers of the copy's statements. Of several versions the first that
---fits runs.
---
---The condition compares sums and products of integer parameters. `and` joins comparisons, and
---alternatives stand in parentheses: `"(m <= 16 or n <= 16) and m * n >= 4096"`. The copy can rely
---on the affine comparisons outside parentheses, so here its loop `j` can be unrolled fully.
---@param s number
---@param loop gpuopt.Loop
---@param condition boolean
function version(s, loop, condition) end

---Spreads the longest rows of a sparse matrix over many blocks. `loop` is a reduction between two
---limits that each row loads. A new nest, with the loops `slot` and `term`, sums pieces of those
---rows ahead. Such a row then skips `loop`, and adds up its pieces in a loop `share`. The numbers
---of the three new statements are returned. `condition` is affine, and limits all this to the
---sizes at which it pays.
---@param loop gpuopt.Loop
---@param slots number
---@param condition? string
function share_long_rows(loop, slots, condition) end

---Spreads the longest rows of a sparse matrix over many blocks. `loop` is a reduction between two
---limits that each row loads. A new nest, with the loops `slot` and `term`, sums pieces of those
---rows ahead. Such a row then skips `loop`, and adds up its pieces in a loop `share`. The numbers
---of the three new statements are returned. `condition` is affine, and limits all this to the
---sizes at which it pays.
---@param s number
---@param loop gpuopt.Loop
---@param slots number
---@param condition? string
function share_long_rows(s, loop, slots, condition) end

---Gives each iteration of the loop its own copy of an array that serves as scratch space, so that
---this loop and those around it can be mapped. Local arrays get that unasked. The array still ends
---with the values that the C leaves in it: new statements, whose numbers are returned, store
---those, and fetch the elements that the loop only reads.
---@param loop gpuopt.Loop
---@param array string
function privatize(loop, array) end

---Gives each iteration of the loop its own copy of an array that serves as scratch space, so that
---this loop and those around it can be mapped. Local arrays get that unasked. The array still ends
---with the values that the C leaves in it: new statements, whose numbers are returned, store
---those, and fetch the elements that the loop only reads.
---@param s number
---@param loop gpuopt.Loop
---@param array string
function privatize(s, loop, array) end

---Blocks a factorisation or a triangular solve, in any order of its loops. The subscripts tell
---which pivot each iteration belongs to. `loop` becomes a loop `pivots`, whose steps take `size`
---pivots each:
---
---| In a step | Its loops | Holds | |---|---|---| | the diagonal block | `pivot`, `row`, `column`
---| what lies within the step's rows and columns | | each panel | `line`, `pivot`, `entry` | one
---row or column beside that block, or one right-hand side, for each `line` | | each product |
---`strip`, and the C's own | the update of the rest |
---
---Loops over several problems come first in each nest, as `batch`, and a name that is taken gets a
---number. Statements that wait for no pivot run before all steps, and those that no pivot waits
---for after them. The product keeps its statement's number, and the new numbers are returned.
---@param loop gpuopt.Loop
---@param size number
---@param lagging? {lag?: number}
function block_pivots(loop, size, lagging) end

---Blocks a factorisation or a triangular solve, in any order of its loops. The subscripts tell
---which pivot each iteration belongs to. `loop` becomes a loop `pivots`, whose steps take `size`
---pivots each:
---
---| In a step | Its loops | Holds | |---|---|---| | the diagonal block | `pivot`, `row`, `column`
---| what lies within the step's rows and columns | | each panel | `line`, `pivot`, `entry` | one
---row or column beside that block, or one right-hand side, for each `line` | | each product |
---`strip`, and the C's own | the update of the rest |
---
---Loops over several problems come first in each nest, as `batch`, and a name that is taken gets a
---number. Statements that wait for no pivot run before all steps, and those that no pivot waits
---for after them. The product keeps its statement's number, and the new numbers are returned.
---@param s number
---@param loop gpuopt.Loop
---@param size number
---@param lagging? {lag?: number}
function block_pivots(s, loop, size, lagging) end

---Lets a loop that works in place read a copy, `old_<array>`, which a new statement makes before
---it. That takes the reads that see only values from before the loop, and frees the loops that
---only overwrite them.
---
---Refused if there is no such read that is certain to run, or the schedule so far is illegal.
---@param loop gpuopt.Loop
---@param array string
function snapshot(loop, array) end

---Lets a loop that works in place read a copy, `old_<array>`, which a new statement makes before
---it. That takes the reads that see only values from before the loop, and frees the loops that
---only overwrite them.
---
---Refused if there is no such read that is certain to run, or the schedule so far is illegal.
---@param s number
---@param loop gpuopt.Loop
---@param array string
function snapshot(s, loop, array) end

---Computes a local array again just before a loop that reads it. The new statements, whose numbers
---it returns, repeat only what the array needs, and fill a copy for that loop and all that
---follows. Fused with the loop, they need no memory for the whole array.
---
---Refused if what they read has changed by then, if the array keeps values from one iteration of
---an outer loop to the next, or if the schedule so far is illegal.
---@param loop gpuopt.Loop
---@param array string
function recompute(loop, array) end

---Computes a local array again just before a loop that reads it. The new statements, whose numbers
---it returns, repeat only what the array needs, and fill a copy for that loop and all that
---follows. Fused with the loop, they need no memory for the whole array.
---
---Refused if what they read has changed by then, if the array keeps values from one iteration of
---an outer loop to the next, or if the schedule so far is illegal.
---@param s number
---@param loop gpuopt.Loop
---@param array string
function recompute(s, loop, array) end

---Divides a statement of several assignments. Those to `array` become a new statement, in a copy
---of the loop, which goes before or after it as the dependences demand. Without `array` it takes
---the assignments whose element changes with the innermost loop that others sum over, as `f[j] -=
---d` does beside `f[i] += d`. If none sums, it takes those whose subscripts differ from the first
---one's.
---
---Refused if, within one iteration, the rest comes later and uses what those assignments write, or
---writes what they use.
---@param loop gpuopt.Loop
---@param array? string
function extract(loop, array) end

---Divides a statement of several assignments. Those to `array` become a new statement, in a copy
---of the loop, which goes before or after it as the dependences demand. Without `array` it takes
---the assignments whose element changes with the innermost loop that others sum over, as `f[j] -=
---d` does beside `f[i] += d`. If none sums, it takes those whose subscripts differ from the first
---one's.
---
---Refused if, within one iteration, the rest comes later and uses what those assignments write, or
---writes what they use.
---@param s number
---@param loop gpuopt.Loop
---@param array? string
function extract(s, loop, array) end

---Lays loops on up to three block and three thread dimensions, by their position in each list. An
---inner list shares one dimension, the last loop fastest: `block = {{"a", "b"}, "c"}`. Loops of
---the same names in sibling nests under the same outermost loop follow, until they get a `cudaize`
---of their own. An unmapped outer loop runs inside the kernel if that is correct, and otherwise on
---the host.
---
---`sizes` gives element counts for pointers whose accessed range cannot be derived. A value is a
---number, or a C expression over the parameters in a string, such as `"row[n]"`. `"max(k < n,
---first[k] + length[k])"` is the greatest value for `k` from 0, or 0 if that is more.
---
---Refused if a mapped loop carries a dependence, a block has too many threads, or `kernel` is no C
---identifier.
---@param kernel string
---@param sizes gpuopt.Sizes
---@param mapping {block?: gpuopt.Dimensions, thread?: gpuopt.Dimensions}
function cudaize(kernel, sizes, mapping) end

---Lays loops on up to three block and three thread dimensions, by their position in each list. An
---inner list shares one dimension, the last loop fastest: `block = {{"a", "b"}, "c"}`. Loops of
---the same names in sibling nests under the same outermost loop follow, until they get a `cudaize`
---of their own. An unmapped outer loop runs inside the kernel if that is correct, and otherwise on
---the host.
---
---`sizes` gives element counts for pointers whose accessed range cannot be derived. A value is a
---number, or a C expression over the parameters in a string, such as `"row[n]"`. `"max(k < n,
---first[k] + length[k])"` is the greatest value for `k` from 0, or 0 if that is more.
---
---Refused if a mapped loop carries a dependence, a block has too many threads, or `kernel` is no C
---identifier.
---@param s number
---@param kernel string
---@param sizes gpuopt.Sizes
---@param mapping {block?: gpuopt.Dimensions, thread?: gpuopt.Dimensions}
function cudaize(s, kernel, sizes, mapping) end

---The `+`, `*`, min, max, and, or and xor updates that the loop carries may be reordered, and so
---mapped, as may searches for the place of an extreme. `"tree"` gives the same bits on every run;
---`"atomic"` also covers `counts[idx[i]] += 1`.
---
---Refused if: the loop carries no update, or `"tree"` meets an indirect one
---@param loop gpuopt.Loop
---@param combining? {combine?: "tree"|"atomic"}
function reduce(loop, combining) end

---The `+`, `*`, min, max, and, or and xor updates that the loop carries may be reordered, and so
---mapped, as may searches for the place of an extreme. `"tree"` gives the same bits on every run;
---`"atomic"` also covers `counts[idx[i]] += 1`.
---
---Refused if: the loop carries no update, or `"tree"` meets an indirect one
---@param s number
---@param loop gpuopt.Loop
---@param combining? {combine?: "tree"|"atomic"}
function reduce(s, loop, combining) end

---The running values that the loop carries, such as a prefix sum or the counter of a compaction,
---may be computed in parts, and so the loop may be mapped. Returns the numbers of new statements.
---
---Refused if: the loop carries none, one is of another form, or the mapping visits the iterations
---out of order
---@param loop gpuopt.Loop
function scan(loop) end

---The running values that the loop carries, such as a prefix sum or the counter of a compaction,
---may be computed in parts, and so the loop may be mapped. Returns the numbers of new statements.
---
---Refused if: the loop carries none, one is of another form, or the mapping visits the iterations
---out of order
---@param s number
---@param loop gpuopt.Loop
function scan(s, loop) end

---The stores to `array` that a later iteration repeats are left out.
---
---Refused if: there are none, or data decides which is the last
---@param loop gpuopt.Loop
---@param array string
function keep_last_store(loop, array) end

---The stores to `array` that a later iteration repeats are left out.
---
---Refused if: there are none, or data decides which is the last
---@param s number
---@param loop gpuopt.Loop
---@param array string
function keep_last_store(s, loop, array) end

---Of the statement's stores to an element that data picks, only the last is made, so they may be
---mapped. Returns the new statements.
---
---Refused if: the loop reads that array, or writes what picks the element
---@param loop gpuopt.Loop
function arbitrate(loop) end

---Of the statement's stores to an element that data picks, only the last is made, so they may be
---mapped. Returns the new statements.
---
---Refused if: the loop reads that array, or writes what picks the element
---@param s number
---@param loop gpuopt.Loop
function arbitrate(s, loop) end

---The accesses through indirect subscripts do not collide. `gpuopt check` tests the claim.
---@param loop gpuopt.Loop
function assume_parallel(loop) end

---The accesses through indirect subscripts do not collide. `gpuopt check` tests the claim.
---@param s number
---@param loop gpuopt.Loop
function assume_parallel(s, loop) end

---Runs a block's tile of a multiply-and-add on the matrix units. `i` and `j` are the rows and the
---columns, each a loop or a list of loops, and `k` is the innermost loop of the sum. All have
---constant lengths. It follows a `cudaize` that maps the loops over the tiles to blocks.
---`precision` is `"tf32"`, `"tf32x3"`, `"f16"` or `"bf16"`, and is needed for `float` factors.
---
---Refused if the statement is no product, the units lack its types, or a row or a column carries a
---dependence.
---@param axes (gpuopt.Loop|gpuopt.Loop[])[]
---@param units? {precision?: "tf32"|"tf32x3"|"f16"|"bf16", warps?: number}
function tensorize(axes, units) end

---Runs a block's tile of a multiply-and-add on the matrix units. `i` and `j` are the rows and the
---columns, each a loop or a list of loops, and `k` is the innermost loop of the sum. All have
---constant lengths. It follows a `cudaize` that maps the loops over the tiles to blocks.
---`precision` is `"tf32"`, `"tf32x3"`, `"f16"` or `"bf16"`, and is needed for `float` factors.
---
---Refused if the statement is no product, the units lack its types, or a row or a column carries a
---dependence.
---@param s number
---@param axes (gpuopt.Loop|gpuopt.Loop[])[]
---@param units? {precision?: "tf32"|"tf32x3"|"f16"|"bf16", warps?: number}
function tensorize(s, axes, units) end

---Effect: takes `depth` steps of a time loop in one launch, on overlapping tiles
---@param loop gpuopt.Loop
---@param depth number
---@param sizes number[]
---@param kernel_options? {kernel?: string, patch?: number[]}
function time_tile(loop, depth, sizes, kernel_options) end

---Effect: takes `depth` steps of a time loop in one launch, on overlapping tiles
---@param s number
---@param loop gpuopt.Loop
---@param depth number
---@param sizes number[]
---@param kernel_options? {kernel?: string, patch?: number[]}
function time_tile(s, loop, depth, sizes, kernel_options) end

---Effect: walks along the outermost loop of one sweep, with its planes in registers
---@param loop gpuopt.Loop
---@param sizes number[]
---@param kernel_options? {kernel?: string, patch?: number[]}
function stream(loop, sizes, kernel_options) end

---Effect: walks along the outermost loop of one sweep, with its planes in registers
---@param s number
---@param loop gpuopt.Loop
---@param sizes number[]
---@param kernel_options? {kernel?: string, patch?: number[]}
function stream(s, loop, sizes, kernel_options) end

---Effect: runs loops over taps from tiles in shared memory, with windows in registers
---@param loop gpuopt.Loop
---@param sizes number[]
---@param kernel_options? {kernel?: string, patch?: number[]}
function slide(loop, sizes, kernel_options) end

---Effect: runs loops over taps from tiles in shared memory, with windows in registers
---@param s number
---@param loop gpuopt.Loop
---@param sizes number[]
---@param kernel_options? {kernel?: string, patch?: number[]}
function slide(s, loop, sizes, kernel_options) end

---Effect: runs a nest with no parallel loop in skewed tiles, a wavefront of them in each launch
---@param loop gpuopt.Loop
---@param sizes number[]
---@param kernel_options? {kernel?: string, patch?: number[]}
function wavefront(loop, sizes, kernel_options) end

---Effect: runs a nest with no parallel loop in skewed tiles, a wavefront of them in each launch
---@param s number
---@param loop gpuopt.Loop
---@param sizes number[]
---@param kernel_options? {kernel?: string, patch?: number[]}
function wavefront(s, loop, sizes, kernel_options) end

---Effect: gives each thread a recurrence along a line, which moves through shared memory
---@param loop gpuopt.Loop
---@param sizes number[]
---@param kernel_options? {kernel?: string, patch?: number[]}
function line_sweep(loop, sizes, kernel_options) end

---Effect: gives each thread a recurrence along a line, which moves through shared memory
---@param s number
---@param loop gpuopt.Loop
---@param sizes number[]
---@param kernel_options? {kernel?: string, patch?: number[]}
function line_sweep(s, loop, sizes, kernel_options) end

---Keeps in shared memory what the whole of loop `start` touches. `"tx"` stages the data of all
---threads.
---
---`layout` is a table of these keys. A bare number `p` means `{transposed = true, padding = p}`.
---@param start gpuopt.Loop
---@param array string
---@param layout? number|{transposed?: boolean, padding?: number, swizzle?: number, pack?: string, window?: number}
function copy_to_shared(start, array, layout) end

---Keeps in shared memory what the whole of loop `start` touches. `"tx"` stages the data of all
---threads.
---
---`layout` is a table of these keys. A bare number `p` means `{transposed = true, padding = p}`.
---@param s number
---@param start gpuopt.Loop
---@param array string
---@param layout? number|{transposed?: boolean, padding?: number, swizzle?: number, pack?: string, window?: number}
function copy_to_shared(s, start, array, layout) end

---Keeps in registers what each thread alone touches during `start`.
---@param start gpuopt.Loop
---@param array string
function copy_to_registers(start, array) end

---Keeps in registers what each thread alone touches during `start`.
---@param s number
---@param start gpuopt.Loop
---@param array string
function copy_to_registers(s, start, array) end

---Reads the array from constant memory.
---@param array string
function copy_to_constant(array) end

---Reads it through a texture. The filter lets the hardware do the linear interpolations that the C
---writes, with 8-bit weights, and is refused if there is none.
---@param array string
---@param filtering? {filter?: "linear"}
function copy_to_texture(array, filtering) end

---Repeats the body `n` times; 0 means fully, which needs a constant limit on the length. More than
---256 copies become 16, with a remark.
---@param loop gpuopt.Loop
---@param n number
---@param jamming? {jam?: boolean}
---@return boolean
function unroll(loop, n, jamming) end

---Repeats the body `n` times; 0 means fully, which needs a constant limit on the length. More than
---256 copies become 16, with a remark.
---@param s number
---@param loop gpuopt.Loop
---@param n number
---@param jamming? {jam?: boolean}
---@return boolean
function unroll(s, loop, n, jamming) end

---Fully unrolls the constant-length loops inside the last thread loop, up to 2048 copies of a
---statement, whatever `d` is.
---@param d number
function unroll_to_depth(d) end

---Turns a loop of at most 256 iterations, such as a tile, into wide loads and stores.
---@param loop gpuopt.Loop
function vectorize(loop) end

---Turns a loop of at most 256 iterations, such as a tile, into wide loads and stores.
---@param s number
---@param loop gpuopt.Loop
function vectorize(s, loop) end

---Gives the shared copies directly inside the loop 1 to 8 buffers, filled ahead of their use and
---asynchronously from `sm_80` on. Refused if there is no such copy, if the loop writes a copied
---array, or if a data-dependent trip count decides what is copied.
---@param loop gpuopt.Loop
---@param stages number
function pipeline(loop, stages) end

---Gives the shared copies directly inside the loop 1 to 8 buffers, filled ahead of their use and
---asynchronously from `sm_80` on. Refused if there is no such copy, if the loop writes a copied
---array, or if a data-dependent trip count decides what is copied.
---@param s number
---@param loop gpuopt.Loop
---@param stages number
function pipeline(s, loop, stages) end

---Runs the kernel's full and partial tiles through the same guarded code, which compiles up to
---three times as fast. It suits tiles that are mostly partial, and those whose inner loops need no
---guards.
---@param kernel string
function guard_tiles(kernel) end

---Limits the kernel's registers so that `blocks` blocks fit on one multiprocessor. Without it the
---assembler chooses, and may spill to fit more.
---@param kernel string
---@param blocks number
function launch_bounds(kernel, blocks) end

---Pseudo-C of all nests, or of the one with `s`. After `cudaize` it shows kernels, buffers, copies
---and barriers, if the schedule so far can be compiled.
---@param s? number
function print_code(s) end

---The loop names by level.
---@param s? number
---@return string[]
function cur_indices(s) end

---A loop's level, or an error.
---@param name string
---@return integer
function find_cur_level(name) end

---A loop's level, or an error.
---@param s number
---@param name string
---@return integer
function find_cur_level(s, name) end

---A loop's level, or -1.
---@param name string
---@return integer
function chk_cur_level(name) end

---A loop's level, or -1.
---@param s number
---@param name string
---@return integer
function chk_cur_level(s, name) end

---Whether the statement has that loop.
---@param name string
---@return boolean
function is_in_indices(name) end

---Whether the statement has that loop.
---@param s number
---@param name string
---@return boolean
function is_in_indices(s, name) end

---The dimensions that the latest kernel uses.
---@return string[]
function block_indices() end

---The dimensions that the latest kernel uses.
---@return string[]
function thread_indices() end

---The latest kernel's grid and block sizes: 1 where unused, -1 where not constant.
---@return integer, integer, integer?
function block_dims() end

---The latest kernel's grid and block sizes: 1 where unused, -1 where not constant.
---@return integer, integer, integer
function thread_dims() end

---The lower and inclusive upper bound, -1 where not constant.
---@param loop gpuopt.Loop
---@return integer, integer
function hard_loop_bounds(loop) end

---The lower and inclusive upper bound, -1 where not constant.
---@param s number
---@param loop gpuopt.Loop
---@return integer, integer
function hard_loop_bounds(s, loop) end

---The most iterations of one run of the loop, or `nil` if no constant limits them.
---@param loop gpuopt.Loop
---@return integer?
function trip_count(loop) end

---The most iterations of one run of the loop, or `nil` if no constant limits them.
---@param s number
---@param loop gpuopt.Loop
---@return integer?
function trip_count(s, loop) end

---A table for each load and store: `array`, `writes`, `element_bytes`, and `dimensions`, slowest
---first. A dimension has the `loops` that run along it, `indirect`, and its `stride` in bytes if
---that is a constant.
---@param s? number
---@return gpuopt.Access[]
function accesses(s) end

---The seconds that the cost model expects of the schedule so far on an H100, for these values of
---all integer parameters.
---@param arguments table<string, number>
function estimate(arguments) end

---The number of statements.
---@return integer
function num_statements() end

---The strings, joined by commas.
---@param list string[]
---@return string
function list_to_string(list) end

---Prints each statement's iteration set.
function print_space() end

---Prints each statement's iteration set and schedule.
function print_ri() end

---Prints the dependences.
function print_dep() end

---Prints each statement's loop names.
function print_idx() end

---The nest is ignored. Without arguments, the globals `source` and `procedure` name the function.
---@param file? string
---@param procedure? string
---@param nest? number
function init(file, procedure, nest) end

---A copy to registers, or with `is_shared` to shared memory, where `alignment` pads it and a
---`fastest_dim` of 0 transposes it. The compiler chooses the gaps and the extent. An option
---without effect gives a remark.
---@param start gpuopt.Loop
---@param array string
---@param copy_loops string[]
---@param extra_read? boolean|number
---@param fastest_dim? number
---@param stride? number
---@param alignment? number
---@param is_shared? boolean|number
function datacopy(start, array, copy_loops, extra_read, fastest_dim, stride, alignment, is_shared) end

---A copy to registers, or with `is_shared` to shared memory, where `alignment` pads it and a
---`fastest_dim` of 0 transposes it. The compiler chooses the gaps and the extent. An option
---without effect gives a remark.
---@param s number
---@param start gpuopt.Loop
---@param array string
---@param copy_loops string[]
---@param extra_read? boolean|number
---@param fastest_dim? number
---@param stride? number
---@param alignment? number
---@param is_shared? boolean|number
function datacopy(s, start, array, copy_loops, extra_read, fastest_dim, stride, alignment, is_shared) end

---A copy to registers, or with `is_shared` to shared memory, where `alignment` pads it and a
---`fastest_dim` of 0 transposes it. The compiler chooses the gaps and the extent. An option
---without effect gives a remark.
---@param start gpuopt.Loop
---@param array string
---@param extra_read? boolean|number
---@param fastest_dim? number
---@param stride? number
---@param alignment? number
---@param is_shared? boolean|number
function datacopy(start, array, extra_read, fastest_dim, stride, alignment, is_shared) end

---A copy to registers, or with `is_shared` to shared memory, where `alignment` pads it and a
---`fastest_dim` of 0 transposes it. The compiler chooses the gaps and the extent. An option
---without effect gives a remark.
---@param s number
---@param start gpuopt.Loop
---@param array string
---@param extra_read? boolean|number
---@param fastest_dim? number
---@param stride? number
---@param alignment? number
---@param is_shared? boolean|number
function datacopy(s, start, array, extra_read, fastest_dim, stride, alignment, is_shared) end

---As `datacopy`. Of `loops`, just the block and thread indices are held fixed.
---@param start gpuopt.Loop
---@param array string
---@param loops gpuopt.Loop[]
---@param extra_read? boolean|number
---@param fastest_dim? number
---@param stride? number
---@param alignment? number
---@param is_shared? boolean|number
function datacopy_privatized(start, array, loops, extra_read, fastest_dim, stride, alignment, is_shared) end

---As `datacopy`. Of `loops`, just the block and thread indices are held fixed.
---@param s number
---@param start gpuopt.Loop
---@param array string
---@param loops gpuopt.Loop[]
---@param extra_read? boolean|number
---@param fastest_dim? number
---@param stride? number
---@param alignment? number
---@param is_shared? boolean|number
function datacopy_privatized(s, start, array, loops, extra_read, fastest_dim, stride, alignment, is_shared) end

---Only a remark: the compiler places the barriers.
---@param loop gpuopt.Loop
function add_sync(loop) end

---Only a remark: the compiler places the barriers.
---@param s number
---@param loop gpuopt.Loop
function add_sync(s, loop) end

---The same as `unroll`.
---@param loop gpuopt.Loop
---@param n number
---@param level? number
---@return boolean
function unroll_extra(loop, n, level) end

---The same as `unroll`.
---@param s number
---@param loop gpuopt.Loop
---@param n number
---@param level? number
---@return boolean
function unroll_extra(s, loop, n, level) end

---The list of parameters is not needed: a kernel gets all that it uses.
---@param kernel string
---@param sizes gpuopt.Sizes
---@param mapping {block?: gpuopt.Dimensions, thread?: gpuopt.Dimensions}
---@param parameters string[]
function cudaize(kernel, sizes, mapping, parameters) end

---The list of parameters is not needed: a kernel gets all that it uses.
---@param s number
---@param kernel string
---@param sizes gpuopt.Sizes
---@param mapping {block?: gpuopt.Dimensions, thread?: gpuopt.Dimensions}
---@param parameters string[]
function cudaize(s, kernel, sizes, mapping, parameters) end

---The list of parameters is not needed: a kernel gets all that it uses.
---@param kernel string
---@param sizes gpuopt.Sizes
---@param mapping {block?: gpuopt.Dimensions, thread?: gpuopt.Dimensions}
---@param parameters? string[]
function cudaize5arg(kernel, sizes, mapping, parameters) end

---The list of parameters is not needed: a kernel gets all that it uses.
---@param s number
---@param kernel string
---@param sizes gpuopt.Sizes
---@param mapping {block?: gpuopt.Dimensions, thread?: gpuopt.Dimensions}
---@param parameters? string[]
function cudaize5arg(s, kernel, sizes, mapping, parameters) end

---The same as `copy_to_constant(array)`.
---@param s number
---@param array string
function copy_to_constant(s, array) end

---The same as `copy_to_constant(array)`.
---@param array string
function copy_to_constant_no_tile(array) end

---The same as `copy_to_constant(array)`.
---@param s number
---@param array string
function copy_to_constant_no_tile(s, array) end

---The same as without `s`.
---@param s number
---@param array string
---@param filtering? {filter?: "linear"}
function copy_to_texture(s, array, filtering) end

---The same as `distribute`.
---@param loop gpuopt.Loop
function distribute_by_index(loop) end

---The same as `distribute`.
---@param statements number|number[]
---@param loop gpuopt.Loop
function distribute_by_index(statements, loop) end

---The same as `num_statements`.
---@return integer
function num_statement() end

---Refused. Use `assume_parallel` or `reduce`.
---@param ... any
---@deprecated
function remove_dep(...) end

---Refused. Keep the loops over rows and nonzeros, tile the inner one, `reduce` it and map it.
---@param ... any
---@deprecated
function coalesce_by_index(...) end

---Refused. Keep the loops over rows and nonzeros, tile the inner one, `reduce` it and map it.
---@param ... any
---@deprecated
function reduce_by_index(...) end

---Refused. Keep the loops over rows and nonzeros, tile the inner one, `reduce` it and map it.
---@param ... any
---@deprecated
function scalar_expand_by_index(...) end

---Refused. Keep the loops over rows and nonzeros, tile the inner one, `reduce` it and map it.
---@param ... any
---@deprecated
function setup_for_segreduce(...) end

---Refused. Keep the loops over rows and nonzeros, tile the inner one, `reduce` it and map it.
---@param ... any
---@deprecated
function split_with_alignment_by_index(...) end
