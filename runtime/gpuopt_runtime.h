/* What a stub uses of the runtime. Each library holds a private copy of the runtime. */
#ifndef GPUOPT_RUNTIME_H
#define GPUOPT_RUNTIME_H
#ifdef __cplusplus
extern "C" {
#endif

#define GPUOPT_EXPORT __attribute__((visibility("default")))

extern struct gpuopt_backend gpuopt_cuda, gpuopt_hip, gpuopt_simulator;

typedef struct {
  const char *symbol, *recipe_name;
  const char *argument_bytes; /* one digit for each argument, 0 for a tensor map */
  int plan;
} gpuopt_kernel;

/* The kernels of one plan, compiled for one target. */
typedef struct {
  struct gpuopt_backend *backend;
  const char *target;
  int is_ptx;
  const void *code;
  const unsigned *dynamic_shared_bytes; /* one for each kernel */
  int plan;
} gpuopt_image;

typedef struct {
  const char *name;
  const gpuopt_kernel *kernels;
  const gpuopt_image *images;
  int kernel_count, image_count, pointer_count, range_count;
  int has_original;
} gpuopt_program;

/* The bytes [begin, end) past a pointer. */
typedef struct {
  long begin, end;
} gpuopt_extent;

enum { GPUOPT_MAX_TABLE_RANK = 4 };

/* A table of pointers. That of a row lies past the pointer `holder`, or past that one's row, at
   `offset` plus the `rank` subscripts times `strides`. The runtime fills in the rest. */
typedef struct {
  int holder, rank;
  int rounds; /* whether the survey of its rows computes with reals */
  long element_bytes, offset, strides[GPUOPT_MAX_TABLE_RANK];
  int first[GPUOPT_MAX_TABLE_RANK + 1], extent[GPUOPT_MAX_TABLE_RANK + 1];
  struct gpuopt_survey *survey;
} gpuopt_table;

/* Where an inspector finds the bytes [begin, end) of an array: past `origin`. */
typedef struct {
  char *origin;
  long begin, end;
} gpuopt_view;

/* The attributes gpuopt.approximate, gpuopt.staged and gpuopt.guarded. A packed array is a buffer
   of the runtime's own, which never stays on the device. */
enum gpuopt_trait {
  GPUOPT_APPROXIMATE = 1,
  GPUOPT_STAGED = 2,
  GPUOPT_GUARDED = 4,
  GPUOPT_PACKED = 8,
  GPUOPT_CLAIMED = 16 /* its rows are tested for overlap, and not its ranges */
};

typedef struct gpuopt_pointer {
  const char *name;
  char *given;
  const volatile void *variable; /* the file-scope pointer that `given` was read from */
  long element_bytes;
  int traits;
  char *device, *allocation;
  int is_variable; /* whether `given` is the address of a file-scope variable */
  int is_mirrored; /* whether `given` is host memory, of which the kernels get a copy */
  int has_entry, has_size, has_length, has_bounds;
  long size_bytes, length_bytes, begin, end;
  gpuopt_extent staged;               /* what copies on the chip may read */
  gpuopt_extent allowed;              /* what the kernels' twins may touch */
  gpuopt_extent granted[2], found[2]; /* for each gpuopt_direction; see inspection.c */
  gpuopt_view view;
  gpuopt_extent mapped, copy_room;
  char *copy;
  gpuopt_table *table;                 /* if set, `given` leads to its rows as one array */
  const struct gpuopt_pointer *output; /* a written pointer to the very same array */
  int works_in_place;
} gpuopt_pointer;

/* A file-scope variable that the kernels get by value. */
typedef struct {
  const char *name;
  const volatile void *address;
  unsigned long bytes;
} gpuopt_variable;

enum gpuopt_certainty { GPUOPT_CERTAIN, GPUOPT_POSSIBLE, GPUOPT_UNKNOWN };
enum gpuopt_direction { GPUOPT_READ, GPUOPT_WRITE };

/* A value of `is_estimate`: the range rests on a declared size or a size entry, which the accesses
   may exceed. */
enum { GPUOPT_DECLARED = 2 };

/* Rows of `width` bytes, in up to three further dimensions. A width of 0 says nothing. */
typedef struct {
  long width;
  struct {
    long pitch, count;
  } outer[3];
} gpuopt_rows;

/* The bytes [begin, end) past one of the pointers. */
typedef struct {
  int pointer;
  enum gpuopt_certainty certainty;
  enum gpuopt_direction direction;
  long begin, end;
  int dense, is_estimate;
  gpuopt_rows rows; /* the bytes that are accessed, from `begin` on */
} gpuopt_range;

/* A copy in constant memory, where `position` stands for the pointer's offset `first`. */
typedef struct {
  int pointer;
  long first, position;
} gpuopt_constant;

typedef struct {
  long words[16];
} __attribute__((aligned(64))) gpuopt_tensor_map;

enum gpuopt_texture_flag {
  GPUOPT_TEXTURE_FLOAT = 1,
  GPUOPT_TEXTURE_ROWS = 2,
  GPUOPT_TEXTURE_FILTERED = 4,
  GPUOPT_TEXTURE_CLAMPED = 8
};

enum gpuopt_use { GPUOPT_READS, GPUOPT_UPDATES, GPUOPT_OVERWRITES };

enum gpuopt_mode { GPUOPT_HOST, GPUOPT_DEVICE, GPUOPT_INSPECT, GPUOPT_INSPECT_SIZES };

#ifndef GPUOPT_RANGE_VISITOR
#define GPUOPT_RANGE_VISITOR
typedef void gpuopt_range_visitor(void *context, const char *array, long begin, long end,
                                  int certainty, int written, int dense);
#endif

/* For how many calls a speculative region is not tried, now and after its next failure. */
typedef struct {
  int pause, next_pause;
} gpuopt_speculation;

/* One call of the function. */
typedef struct {
  enum gpuopt_mode mode;
  void *stream;
  gpuopt_range_visitor *visit;
  void *visit_context;
  const gpuopt_program *program;
  gpuopt_pointer *pointers;
  gpuopt_range *ranges;
  const gpuopt_variable *variables;
  int variable_count;
  const char *const *arrays; /* the null-terminated names of the pointers that have `lengths` */
  const long *lengths;
  const char *false_requirement;
  struct gpuopt_entry_state *entry;
  int inspections, is_granted;
  double inspection_start;
  const gpuopt_pointer *stray; /* one that has led the inspector to no memory */
  char *watch_alarm;           /* null unless the kernels' twins must run */
  int status, falls_back, traces;
  struct gpuopt_activation *frame;
  gpuopt_speculation *speculation;
  struct gpuopt_session *session;
  const struct gpuopt_backend *backend;
  struct gpuopt_gpu *gpu;
  struct gpuopt_block *scratch;
  struct gpuopt_transfers *transfers;
  struct gpuopt_batch *batch;
  int launches; /* counted only until it is known whether they are batched */
  int is_small, has_launched, has_textures;
  unsigned char textures[32]; /* a bit for each cached texture that the call holds */
  char message[512];
} gpuopt_call;

/* One run of a function that has host code around its regions. Their arrays stay on the device
   until the host asks for them, or the frame is left. */
typedef struct gpuopt_activation *gpuopt_frame;
void gpuopt_enter(gpuopt_frame *frame);
void gpuopt_leave(gpuopt_frame *frame);
/* Runs `body`, which calls such a function and puts what that returns in `value`, and copies this
   to `result`. An error in a region ends `body` at once. Returns a status. */
int gpuopt_run_program(const char *name, enum gpuopt_mode mode, void *stream, void (*body)(void *),
                       void *arguments, void *result, const void *value, unsigned long bytes);
/* Whether a call has failed inside `gpuopt_run_program`, which will now return that status. A C++
   stub then throws, so that the host code's destructors run on the way there. */
int gpuopt_defer_error(const gpuopt_call *call);
/* Ends `body` at once, where that exception can go no further. */
__attribute__((noreturn)) void gpuopt_end_body(gpuopt_frame frame);

/* A call starts with one of these four, and then takes the other steps in order. The first returns
   0 if the thread is in no frame. */
int gpuopt_in_frame(gpuopt_call *call);
void gpuopt_on_host(gpuopt_call *call);
void gpuopt_on_device(gpuopt_call *call, void *stream);
void gpuopt_inspect(gpuopt_call *call, int use_sizes, gpuopt_range_visitor *visit, void *context);

/* Follows `gpuopt_in_frame` in a speculative region. Returns whether to try it. */
int gpuopt_speculate(gpuopt_call *call, gpuopt_speculation *state);

void gpuopt_open(gpuopt_call *call, const gpuopt_program *program, gpuopt_pointer *pointers,
                 gpuopt_range *ranges);
void gpuopt_bind(gpuopt_call *call, int pointer, const char *name, const volatile void *given,
                 long element_bytes);
/* Refuses F_device if the pointer is the address of `variable`, which lies in host memory. */
void gpuopt_check_variable(gpuopt_call *call, int pointer, const volatile void *variable);
void gpuopt_set_traits(gpuopt_call *call, int pointer, int traits);
void gpuopt_bind_variables(gpuopt_call *call, const gpuopt_variable *variables, int count);
/* The operand of a gpuopt.work. */
void gpuopt_set_work(gpuopt_call *call, double iterations);
/* The operands of a gpuopt.serial_work. */
void gpuopt_set_serial_work(gpuopt_call *call, double serial, double all);
void gpuopt_require(gpuopt_call *call, int holds, const char *what);
void gpuopt_touch(gpuopt_call *call, int range, int pointer, enum gpuopt_certainty certainty,
                  enum gpuopt_direction direction, long begin, long end, int dense,
                  int is_estimate);
/* `shape` is the operand `rows` of a gpuopt.range. */
void gpuopt_set_rows(gpuopt_call *call, int range, const long *shape, int count);
/* Precedes the stub's own access to host memory, before `gpuopt_begin` or after `gpuopt_end`.
   Returns 0 on failure. */
int gpuopt_use_on_host(gpuopt_call *call, const volatile void *address, unsigned long bytes,
                       enum gpuopt_use use);
/* The arguments are those of the op gpuopt.same_array. */
void gpuopt_allow_same_array(gpuopt_call *call, int written, int read, int is_allowed,
                             int works_in_place);
/* Whether to evaluate a size entry, which may read arrays or divide. */
int gpuopt_wants_size(gpuopt_call *call, int pointer, int reads, int divides);
void gpuopt_set_size(gpuopt_call *call, int pointer, long elements);
/* Whether to run the inspector, or to run it once more. */
int gpuopt_needs_inspection(gpuopt_call *call);
/* Makes the pointer's `view` hold `bytes` at `offset`. Returns 0 if the inspector must stop. */
int gpuopt_widen_view(gpuopt_call *call, int pointer, int is_written, long offset, long bytes);
/* Checks the assumptions and copies the inputs. Returns whether to launch the kernels. */
int gpuopt_begin(gpuopt_call *call);
/* Whether the device has the kernels of this plan. */
int gpuopt_is_plan(const gpuopt_call *call, int plan);
/* These two return 0 on failure. Scratch memory lasts until its `site` asks again. */
char *gpuopt_scratch(gpuopt_call *call, int site, long bytes);
int gpuopt_launch(gpuopt_call *call, int kernel, long grid_x, long grid_y, long grid_z,
                  long block_x, long block_y, long block_z, void **arguments);
/* Returns the word of a gpuopt.alarm, or 0 on failure. Its `site` is one of scratch memory. */
char *gpuopt_alarm(gpuopt_call *call, int site, const char *what);
/* Whether a pointer's ranges lie in [first, first + bytes) and can be copied to constant memory. */
int gpuopt_fits_constant(gpuopt_call *call, int pointer, long first, long bytes);
/* These two enclose a launch that reads constant memory, and return 0 on failure. The second must
   follow the first in any case. */
int gpuopt_fill_constants(gpuopt_call *call, const gpuopt_constant *constants, int count);
int gpuopt_release_constants(gpuopt_call *call);
/* Returns a texture over a pointer's ranges, or 0 if there can be none. It lasts for this call's
   kernels. The arguments are those of the op gpuopt.texture. */
long gpuopt_texture(gpuopt_call *call, int pointer, int texel_bytes, int flags, long offset,
                    long width, long pitch, long *origin);
/* Returns whether there is a map for the op gpuopt.tensor_map. `shape` has `rank` sizes, as many
   strides, and then the tile. */
int gpuopt_map_tensor(gpuopt_call *call, gpuopt_tensor_map *map, char *base, long offset,
                      int element_bytes, int rounds, int rank, const long *shape);
/* Copies the results back. Returns whether the original C must run instead. */
int gpuopt_end(gpuopt_call *call);
/* Follows the original C, outside frames. */
void gpuopt_end_fallback(gpuopt_call *call);
/* Inside `gpuopt_run_program`, makes that return instead. */
void gpuopt_abort_on_error(const gpuopt_call *call);

/* Reads a value past a bound pointer. It is 0 if that memory does not exist. */
void gpuopt_load(gpuopt_call *call, const char *name, void *value, long bytes, int pointer,
                 long offset);
void gpuopt_bind_table(gpuopt_call *call, int pointer, gpuopt_table *table);
/* A round surveys each table's box, and its rows if they are needed, and lays it out. It ends by
   describing the call. */
void gpuopt_begin_surveys(gpuopt_call *call);
int gpuopt_needs_rows(gpuopt_call *call, int pointer, int has_box);
void gpuopt_lay_out(gpuopt_call *call, int pointer);
int gpuopt_must_survey_again(gpuopt_call *call);
/* What a survey does with an element of a row, or of an array. Both return 0 if it must stop. */
int gpuopt_survey_touch(gpuopt_call *call, int pointer, const long *subscripts, long offset,
                        long bytes, enum gpuopt_direction direction);
int gpuopt_survey_read(gpuopt_call *call, int pointer, const long *subscripts, long offset,
                       long bytes, void *value);

/* For the offsets of such values. `divisor` is positive. */
static inline __attribute__((unused)) long gpuopt_floor(long value, long divisor) {
  return value / divisor - (value % divisor < 0);
}
static inline __attribute__((unused)) long gpuopt_modulo(long value, long divisor) {
  return value % divisor + (value % divisor < 0 ? divisor : 0);
}

const char *gpuopt_last_error(void);

#ifdef __cplusplus
}
#endif
#endif
