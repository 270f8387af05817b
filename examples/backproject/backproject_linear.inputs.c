// Projections at angles all around the circle. Random numbers would not be unit vectors.
void gpuopt_inputs(int n, int nproj, int nbins, float axis, float *cosines, float *sines,
                   float sino[nproj][nbins], float slice[n][n]) {
  for (int p = 0; p < nproj; p++) {
    cosines[p] = cosf(0.1f + 6.2831853f * p / nproj);
    sines[p] = sinf(0.1f + 6.2831853f * p / nproj);
  }
}
