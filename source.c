void columns(const float A[256][128], const float x[256], float y[128]) {
  for (int j = 0; j < 128; j++)
    for (int i = 0; i < 256; i++)
      y[j] += A[i][j] * x[i];
}
