/* What the regions of `gpuopt compile --check` call; see check.c. */
#ifdef __cplusplus
extern "C" {
#endif

/* A number within an element. `kind` is `f`loating, `i`nteger, `u`nsigned or `b`oolean. */
typedef struct {
  const char *suffix;
  long offset, bytes;
  char kind;
} gpuopt_field;

typedef struct {
  long bytes;
  const gpuopt_field *fields; /* up to one without a suffix */
} gpuopt_element;

typedef struct gpuopt_checked_region {
  const char *place;
  const gpuopt_element *elements; /* one for each pointer */
  struct gpuopt_checked_region *next;
  long runs, compared, results, unjudged;
} gpuopt_checked_region;

/* Before `main`. */
void gpuopt_check_register(gpuopt_checked_region *region);
/* Whether the C of another region is running, so that this one must run as C too. */
int gpuopt_check_nests(void);
/* These two enclose `gpuopt_begin`. The second returns whether to launch the kernels. */
void gpuopt_check_prepare(gpuopt_call *call, gpuopt_checked_region *region);
int gpuopt_check_save(gpuopt_call *call);
/* Follows `gpuopt_end`. Returns whether the region's C must run. */
int gpuopt_check_rewind(gpuopt_call *call);
/* Follows each run of a region's C, and returns whether it must run again. */
int gpuopt_region_again(void);

#ifdef __cplusplus
}
#endif
