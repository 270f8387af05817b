/* What the Python module calls. No struct or complex number crosses ctypes by value: `arguments`
 * holds those of F one after the other, each at the next multiple of 16 bytes.
 *
 * const char *F_python_ranges(char *arguments, const char *const *arrays, long *bounds);
 *     For each name in the null-terminated `arrays`, sets six bounds that were 0: the bytes
 *     [begin, end) that the call touches, for each gpuopt_certainty. Reads no array. Returns null,
 *     or the first assumption that is false.
 * long F_python_size(char *arguments, int entry);
 *     An entry of the size table in bytes, or -1 if it would have to read an array.
 * int F_python_call(char *arguments, void *result, enum gpuopt_python_mode mode, void *stream,
 *                   const void *sample, const char *const *arrays, const long *lengths);
 *     F_host or F_device. `sample` is null, or an element of one of the device arrays. The arrays
 *     have `lengths`, in bytes, which their addresses follow. A call that would leave one returns
 *     GPUOPT_PYTHON_BAD_INDEX.
 *
 * A function with host code has only the last, and each region checks its own ranges.
 */
#ifdef __cplusplus
extern "C" {
#endif

enum { GPUOPT_PYTHON_BAD_INDEX = -1 };

enum gpuopt_python_mode {
  GPUOPT_PYTHON_HOST,
  GPUOPT_PYTHON_DEVICE,
  GPUOPT_PYTHON_DEVICE_TO_HOST /* `result` is a host pointer, so the call waits for its stream */
};

typedef void gpuopt_packed_run(gpuopt_call *call, char *arguments, void *result);

/* Returns the next argument, and steps past it. */
void *gpuopt_unpack(char **arguments, unsigned long bytes);
long gpuopt_python_bytes(long elements, long element_bytes);
const char *gpuopt_python_ranges(gpuopt_packed_run *run, char *arguments, const char *const *arrays,
                                 long *bounds);
int gpuopt_python_call(const gpuopt_program *program, gpuopt_packed_run *run, char *arguments,
                       void *result, long result_bytes, enum gpuopt_python_mode mode, void *stream,
                       const void *sample, const char *const *arrays, const long *lengths);

/* The same for a function with host code. The arguments are those of `gpuopt_run_program`. */
int gpuopt_python_program(const char *name, void (*body)(void *), void *arguments,
                          const void *value, void *result, long result_bytes,
                          enum gpuopt_python_mode mode, void *stream, const void *sample,
                          const char *const *arrays, const long *lengths);
/* A region calls the first for each pointer that it has bound, and the second before it begins. */
void gpuopt_python_find_length(gpuopt_call *call, int pointer);
void gpuopt_python_check_ranges(gpuopt_call *call);

#ifdef __cplusplus
}
#endif
