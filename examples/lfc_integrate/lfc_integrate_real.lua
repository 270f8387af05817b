init("lfc_integrate.c", "lfc_integrate_real")

require("schedule")()
