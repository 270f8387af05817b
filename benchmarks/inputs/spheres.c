// Volumes like the benchmark's: spheres on a jittered lattice that reaches the faces of the grid,
// where they are cut off. Returns the number of values that they need.
#include <math.h>

enum { RADIUS = 9, MAX_RUNS = (2 * RADIUS + 1) * (2 * RADIUS + 1) };

static int make_spheres(int ngrid, int nfuncs, int nvolumes, struct lfc_volume *volumes,
                        struct lfc_run *runs) {
  static const int func_counts[] = {9, 4, 9, 9, 4};
  int side = cbrt(ngrid + 0.5), per_side = ceil(cbrt(nvolumes - 0.5));
  int nruns = 0, nvalues = 0;
  for (int w = 0; w < nvolumes; w++) {
    double centre[3];
    for (int axis = 2, rest = w; axis >= 0; axis--, rest /= per_side)
      centre[axis] =
          rest % per_side * side / fmax(per_side - 1, 1) + gpuopt_random(300) / 100.0 - 1.5;
    struct lfc_volume *vol = &volumes[w];
    *vol = (struct lfc_volume){.first_run = nruns, .first_value = nvalues};
    vol->nfuncs = fmin(func_counts[w % 5], nfuncs);
    vol->first_func = gpuopt_random(nfuncs - vol->nfuncs + 1);
    for (int i = 0; i < side; i++)
      for (int j = 0; j < side; j++) {
        double square = RADIUS * RADIUS - pow(i - centre[0], 2) - pow(j - centre[1], 2);
        if (square < 0)
          continue;
        int first = fmax(0, ceil(centre[2] - sqrt(square)));
        int length = fmin(side, floor(centre[2] + sqrt(square)) + 1) - first;
        if (length <= 0)
          continue;
        runs[nruns++] = (struct lfc_run){(i * side + j) * side + first, vol->npoints, length};
        vol->nruns++;
        vol->npoints += length;
      }
    nvalues += vol->nfuncs * vol->npoints;
  }
  return nvalues;
}
