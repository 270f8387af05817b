// A matrix like the benchmark's: rows of half to one and a half times the mean length, with
// ascending columns near the diagonal.
enum { BAND = 2048 };

void gpuopt_inputs(int n, int nnz, int *row_start, int *col, float *val, float *x, float *y) {
  int mean = nnz / (n > 0 ? n : 1);
  row_start[0] = 0;
  for (int i = 0; i < n; i++) {
    long end = row_start[i] + mean / 2 + gpuopt_random(mean + 1);
    row_start[i + 1] = end < nnz ? end : nnz;
    int length = row_start[i + 1] - row_start[i];
    long low = i > BAND ? i - BAND : 0, width = (i + BAND < n ? i + BAND : n) - low;
    for (int p = 0; p < length; p++)
      col[row_start[i] + p] = low + (p * width + gpuopt_random(width)) / length;
  }
  for (int p = row_start[n]; p < nnz; p++)
    col[p] = 0;
}
