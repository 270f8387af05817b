// Functions with each kind of parameter and result, and with names that other languages reserve.
enum mode { PLAIN, TWICE = 2 };
struct range {
  short low;
  double weights[2][3];
};
typedef struct {
  char tag;
  struct range range;
  float _Complex phase;
} item;
struct matrix {
  int rows;
  const float *data;
};

item max(int n, const item items[n], struct range lambda, struct matrix m, enum mode mode,
         _Bool _on, unsigned char N, double _Complex in, double _Complex *stream, long *new) {
  for (int i = 0; i < n; i++)
    stream[i] = _on ? in * items[i].range.weights[1][2] + m.data[i] * m.rows : 0;
  *new = lambda.low * (int)mode + N;
  item first = items[0];
  first.range.weights[0][1] = lambda.weights[1][0];
  return first;
}
