-- The size table. Only the data can tell how much of these arrays is used.
return {
  psi = "nvec * ngrid",
  proj = "nvec * nfuncs",
  runs = "max(w < nvolumes, volumes[w].first_run + volumes[w].nruns)",
  values = "max(w < nvolumes, volumes[w].first_value + volumes[w].nfuncs * volumes[w].npoints)",
}
