/* What an inspector uses besides gpuopt_runtime.h. */
#define GPUOPT_INLINE static inline __attribute__((always_inline, unused))
#define GPUOPT_HELPER static __attribute__((unused))

/* Returns 1 if an earlier run with these arguments still holds, and has set the extents. */
#ifdef __cplusplus
extern "C"
#endif
    int gpuopt_recall(gpuopt_call *call, const void *arguments, long bytes);

GPUOPT_INLINE void gpuopt_include(gpuopt_extent *extent, long begin, long end) {
  extent->begin = begin < extent->begin ? begin : extent->begin;
  extent->end = end > extent->end ? end : extent->end;
}

/* Makes a view hold `bytes` at `offset`. Returns 0 if the inspector must stop. */
GPUOPT_INLINE int gpuopt_reach(gpuopt_call *call, int pointer, int is_written, gpuopt_view *view,
                               long offset, long bytes) {
  if (__builtin_expect(offset >= view->begin && offset <= view->end - bytes, 1))
    return 1;
  if (!gpuopt_widen_view(call, pointer, is_written, offset, bytes))
    return 0;
  *view = call->pointers[pointer].view;
  return 1;
}

/* The integers from `least` to `greatest`. Reals cannot overflow, and are exact up to 2^53. */
typedef struct {
  double least, greatest;
} gpuopt_interval;

GPUOPT_HELPER int gpuopt_covers(gpuopt_extent extent, gpuopt_interval bytes) {
  return bytes.least >= (double)extent.begin && bytes.greatest <= (double)extent.end;
}

GPUOPT_HELPER gpuopt_interval gpuopt_between(double least, double greatest) {
  gpuopt_interval made = {least, greatest};
  return made;
}

GPUOPT_HELPER double gpuopt_less(double a, double b) { return a < b ? a : b; }
GPUOPT_HELPER double gpuopt_more(double a, double b) { return a > b ? a : b; }

GPUOPT_HELPER gpuopt_interval gpuopt_whole(int bits) {
  double half = bits > 64 ? 0x1p127 : (double)(1UL << (bits - 1));
  return gpuopt_between(-half, half - 1);
}

/* What is known of a result that wraps to `bits`. */
GPUOPT_HELPER gpuopt_interval gpuopt_fit(gpuopt_interval a, int bits) {
  gpuopt_interval exact = gpuopt_whole(bits < 53 ? bits : 53);
  return a.least >= exact.least && a.greatest <= exact.greatest ? a : gpuopt_whole(bits);
}

GPUOPT_HELPER gpuopt_interval gpuopt_point(long value) {
  return gpuopt_fit(gpuopt_between((double)value, (double)value), 64);
}

GPUOPT_HELPER gpuopt_interval gpuopt_counter(gpuopt_interval first, gpuopt_interval end) {
  return gpuopt_between(first.least, end.greatest - 1);
}

GPUOPT_HELPER gpuopt_interval gpuopt_either(gpuopt_interval a, gpuopt_interval b) {
  return gpuopt_between(gpuopt_less(a.least, b.least), gpuopt_more(a.greatest, b.greatest));
}

GPUOPT_HELPER gpuopt_interval gpuopt_least(gpuopt_interval a, gpuopt_interval b) {
  return gpuopt_between(gpuopt_less(a.least, b.least), gpuopt_less(a.greatest, b.greatest));
}

GPUOPT_HELPER gpuopt_interval gpuopt_greatest(gpuopt_interval a, gpuopt_interval b) {
  return gpuopt_between(gpuopt_more(a.least, b.least), gpuopt_more(a.greatest, b.greatest));
}

GPUOPT_HELPER gpuopt_interval gpuopt_above(gpuopt_interval a, gpuopt_interval b, int is_strict) {
  return gpuopt_between(gpuopt_more(a.least, b.least + is_strict), a.greatest);
}

GPUOPT_HELPER gpuopt_interval gpuopt_below(gpuopt_interval a, gpuopt_interval b, int is_strict) {
  return gpuopt_between(a.least, gpuopt_less(a.greatest, b.greatest - is_strict));
}

GPUOPT_HELPER gpuopt_interval gpuopt_unsigned_below(gpuopt_interval a, gpuopt_interval b,
                                                    int is_strict) {
  return b.least < 0 ? a : gpuopt_below(gpuopt_above(a, gpuopt_point(0), 0), b, is_strict);
}

GPUOPT_HELPER gpuopt_interval gpuopt_unsigned(gpuopt_interval a, int bits) {
  return a.least >= 0 ? a : gpuopt_between(0, -2 * gpuopt_whole(bits).least - 1);
}

GPUOPT_HELPER gpuopt_interval gpuopt_sum(gpuopt_interval a, gpuopt_interval b) {
  return gpuopt_between(a.least + b.least, a.greatest + b.greatest);
}

GPUOPT_HELPER gpuopt_interval gpuopt_difference(gpuopt_interval a, gpuopt_interval b) {
  return gpuopt_between(a.least - b.greatest, a.greatest - b.least);
}

GPUOPT_HELPER gpuopt_interval gpuopt_around(double a, double b, double c, double d) {
  return gpuopt_between(gpuopt_less(gpuopt_less(a, b), gpuopt_less(c, d)),
                        gpuopt_more(gpuopt_more(a, b), gpuopt_more(c, d)));
}

GPUOPT_HELPER gpuopt_interval gpuopt_product(gpuopt_interval a, gpuopt_interval b) {
  return gpuopt_around(a.least * b.least, a.least * b.greatest, a.greatest * b.least,
                       a.greatest * b.greatest);
}

GPUOPT_HELPER gpuopt_interval gpuopt_quotient(gpuopt_interval a, gpuopt_interval b) {
  if (b.least < 1 || b.greatest < 1)
    return gpuopt_whole(128);
  gpuopt_interval real = gpuopt_around(a.least / b.least, a.least / b.greatest,
                                       a.greatest / b.least, a.greatest / b.greatest);
  return gpuopt_between(__builtin_trunc(real.least), __builtin_trunc(real.greatest));
}

GPUOPT_HELPER gpuopt_interval gpuopt_remainder(gpuopt_interval a, gpuopt_interval b) {
  double most = gpuopt_more(gpuopt_more(-b.least, b.greatest) - 1, 0);
  return gpuopt_between(gpuopt_more(gpuopt_less(a.least, 0), -most),
                        gpuopt_less(gpuopt_more(a.greatest, 0), most));
}
