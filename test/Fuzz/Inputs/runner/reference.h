// What the runner expects of a program's reference.so.
#ifndef GPUOPT_FUZZ_REFERENCE_H
#define GPUOPT_FUZZ_REFERENCE_H

enum { MAX_ARRAYS = 32 };

enum contents {
  VALUES,     ///< small integers
  INDICES,    ///< from 0 to below `limit`
  OFFSETS,    ///< from 0, rising by at most 3
  PERMUTATION ///< of the array's own positions
};

struct array {
  const char *name;
  /// A letter for each number in an element, as in Python's `struct`.
  const char *fields;
  long count;
  enum contents contents;
  long limit;
};

/// Describes the arrays of a call. The last one has no name.
typedef void describe_function(long n, long m, struct array *arrays);
/// Calls `host`, which is a library's `f_host`, or the C if that is null.
typedef int call_function(void *host, long n, long m, void **arrays);

#endif
