init("lfc_integrate.c", "lfc_integrate_real")

local schedule = require("schedule")
schedule(tunable("vectors", {4, 2}), tunable("warps", {4, 6, 8}))
