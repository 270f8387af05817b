#include "spheres.c"

void gpuopt_inputs(int nvec, int ngrid, int nfuncs, int nvolumes, struct lfc_volume *volumes,
                   struct lfc_run *runs, double *values, double dv, double *psi, double *proj) {
  runs = gpuopt_resize(runs, (long)nvolumes * MAX_RUNS);
  gpuopt_resize(values, make_spheres(ngrid, nfuncs, nvolumes, volumes, runs));
  gpuopt_resize(psi, (long)nvec * ngrid);
}
