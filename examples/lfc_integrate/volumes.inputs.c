// Lays out volumes of runs for both functions' inputs, and returns the number of values they need.
// Volumes share output columns, and some have no runs.

enum { MAX_RUNS = 6, MAX_RUN_LENGTH = 40, MAX_FUNCS = 13 };

static int smaller(int a, int b) { return a < b ? a : b; }

static int make_volumes(int ngrid, int nfuncs, int nvolumes, struct lfc_volume *volumes,
                        struct lfc_run *runs) {
  int nruns = 0, nvalues = 0;
  for (struct lfc_volume *vol = volumes; vol < volumes + nvolumes; vol++) {
    *vol = (struct lfc_volume){.first_run = nruns, .first_value = nvalues};
    vol->nruns = vol == volumes ? MAX_RUNS : gpuopt_random(MAX_RUNS + 1);
    vol->nfuncs = 1 + gpuopt_random(smaller(nfuncs, MAX_FUNCS));
    vol->first_func = gpuopt_random(nfuncs - vol->nfuncs + 1);
    for (int r = 0; r < vol->nruns; r++) {
      int length = 1 + gpuopt_random(smaller(ngrid, MAX_RUN_LENGTH));
      runs[nruns++] = (struct lfc_run){gpuopt_random(ngrid - length + 1), vol->npoints, length};
      vol->npoints += length;
    }
    nvalues += vol->nfuncs * vol->npoints;
  }
  return nvalues;
}
