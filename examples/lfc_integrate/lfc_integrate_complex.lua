init("lfc_integrate.c", "lfc_integrate_complex")

local schedule = require("schedule")
schedule(tunable("lanes", {4, 8}), tunable("vectors", {1, 2}), tunable("warps", {8, 4}),
         tunable("blocks", {2, 3, 4}))
