// A valid matrix: rows of very different lengths, many of them empty, that share nnz entries.
void gpuopt_inputs(int n, int nnz, int *row_start, int *col, float *val, float *x, float *y) {
  long average = nnz / (n > 0 ? n : 1) + 1;
  row_start[0] = 0;
  for (int i = 0; i < n; i++) {
    long longest = gpuopt_random(64) == 0 ? 64 * average : 2 * average;
    long end = row_start[i] + gpuopt_random(longest);
    row_start[i + 1] = end < nnz && i + 1 < n ? end : nnz;
  }
  for (int p = 0; p < nnz; p++)
    col[p] = gpuopt_random(n);
}
