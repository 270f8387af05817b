init("lfc_integrate.c", "lfc_integrate_complex")

require("schedule")()
