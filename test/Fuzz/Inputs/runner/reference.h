// What the runner expects of a program's reference.so.
#ifndef GPUOPT_FUZZ_REFERENCE_H
#define GPUOPT_FUZZ_REFERENCE_H

enum { MAX_ARRAYS = 32 };

enum contents {
  VALUES,        ///< the kind of data that the call names
  OPTIONAL,      ///< the same, or a null pointer
  SWITCH,        ///< whether the optional arrays are there
  OPERANDS,      ///< wild data in every call
  CAP,           ///< the call's `cap`
  INDICES,       ///< from 0 to below `limit`
  OFFSETS,       ///< from 0, rising by at most 3
  PERMUTATION,   ///< of the array's own positions
  BY_PARTS,      ///< results of which each number may be `limit` roundings off
  BY_NORM,       ///< complex results that may be `limit` roundings of their modulus off
  FINITE_BY_NORM ///< the same, for a function whose other results C does not define
};

struct array {
  const char *name;
  /// A letter for each number in an element, as in Python's `struct`.
  const char *fields;
  long count;
  enum contents contents;
  long limit;
  /// Where a file-scope variable lies.
  void *address;
};

/// Describes the arrays of a call. The last one has no name.
typedef void describe_function(long n, long m, struct array *arrays);
/// Calls `entry`, which is a library's `f_host` or `f_device`, or the C if that is null.
typedef int call_function(void *entry, long n, long m, void **arrays);

#endif
