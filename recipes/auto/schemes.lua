-- All that the automatic scheduler can do with a loop.

local convolutions = require("auto.convolutions")
local cooperative = require("auto.cooperative")
local elimination = require("auto.elimination")
local expose = require("auto.expose")
local graph = require("auto.graph")
local histograms = require("auto.histograms")
local inplace = require("auto.inplace")
local layers = require("auto.layers")
local matrix = require("auto.matrix")
local pairwise = require("auto.pairwise")
local partition = require("auto.partition")
local pivots = require("auto.pivots")
local pointwise = require("auto.pointwise")
local products = require("auto.products")
local projections = require("auto.projections")
local ragged = require("auto.ragged")
local records = require("auto.records")
local recurrences = require("auto.recurrences")
local reuse = require("auto.reuse")
local scans = require("auto.scans")
local stencils = require("auto.stencils")
local versions = require("auto.versions")

local schemes = {}

-- A step gets `(script, statements, depth, read_graph)` for the loop at level `depth + 1`. It
-- returns nothing if it does not apply. Otherwise it returns the kind of kernel that the loop
-- becomes, "host", or a list with a statement of each loop that is now at that level and is to be
-- looked at again. That list may have a greater `depth`, if the loops down to there stay on the
-- host. It may name `kernels` further in, each with its `s`, `depth` and `kind`.

-- Steps for any loop, before it is distributed.
schemes.first_steps = {
  scans.asked,
  layers.separate,
  inplace.extract,
  inplace.both_ends,
  inplace.faces,
  inplace.snapshot,
  expose.gather,
  expose.coarsen,
  elimination.step,
  stencils.time_tile,
  stencils.stream,
  scans.rows,
  scans.last_stores,
}

local function as_last_resort(step)
  return function(script, statements, depth, read_graph)
    local inside = partition.most_parallel(statements, depth + 1, graph.main_of(statements))
    return inside == 0 and step(script, statements, depth, read_graph)
  end
end

-- Steps for a loop that is no kernel as it stands.
schemes.sequential_steps = {
  projections.step,
  pivots.exchange,
  scans.find,
  scans.scatters,
  as_last_resort(expose.peel),
  as_last_resort(expose.split),
  as_last_resort(recurrences.wavefront),
  as_last_resort(expose.skew),
}

-- By the kind of a kernel, the richest first. A scheme gets the kernel (see kernel.lua), and gives
-- commands or returns false.
schemes.kernels = {
  -- It has parallel loops.
  grid = {
    histograms.footprints,
    records.light,
    records.groups,
    histograms.in_shared_memory,
    pointwise.transposition,
    records.staged,
    pointwise.interleaved,
    pointwise.line,
    pointwise.collapsed,
    pointwise.crossed,
    pointwise.stencil,
    reuse.halo,
    convolutions.slide,
    recurrences.line_sweep,
    matrix.product,
    products.pipelined,
    products.plain,
    reuse.volume_lookup,
    reuse.lookup,
    cooperative.rays,
    pairwise.all_pairs,
    pairwise.folded,
    ragged.dense_rows,
    ragged.tiled_runs,
    ragged.patches,
    ragged.uneven_rows,
    ragged.rows,
    cooperative.fitted_rows,
    cooperative.wide_rows,
    cooperative.rows,
    cooperative.columns,
    pointwise.streams,
    pointwise.jammed,
    pointwise.unrolled,
    pointwise.plain,
  },
  -- It has reduction loops.
  total = {
    ragged.rows,
    pairwise.with_total,
    records.total,
    cooperative.wide_total,
    cooperative.total,
    cooperative.atomic_total,
    cooperative.atomic_updates,
  },
  -- Its outermost loop is scanned, or a loop inside parallel ones is.
  scan = { scans.nested, scans.line },
  scanned_rows = { scans.warp_rows, scans.thread_rows },
  -- It sweeps the columns of a matrix twice.
  columns = { projections.columns },
  -- It is a diagonal block or a panel of an elimination.
  pivots = { elimination.panel, elimination.staged_diagonal, elimination.diagonal },
  -- Its outermost loop is sequential, and one block runs it.
  block = { cooperative.one_block },
}

-- By the kind of a kernel, the rules for its versions (see versions.lua).
schemes.versions = {
  grid = {
    histograms.few_sets,
    versions.small_elements,
    versions.few_results,
    versions.few_shifts,
    versions.few_lags,
    versions.row_lengths,
    versions.short_sums,
    versions.small_patches,
    versions.few_searches,
    versions.small_products,
    versions.narrow_tiles,
    versions.loaded_lengths,
  },
  total = { versions.narrow_totals, versions.loaded_lengths },
  scanned_rows = { scans.row_lengths },
}

return schemes
