typedef float real;
typedef struct {
  int rows, columns;
} extent;
