// kernpick from C99, or from any language that can call it. An operation is made from its problem
// text, and takes its arguments by the names of the C++ interface.
//
// A function that fails returns a status other than KERNPICK_OK, and sets any handle or text that
// it was to give to NULL. No exception leaves it.
#pragma once

#include <CL/cl.h>
#include <stddef.h>
#include <stdint.h>

#include <kernpick/export.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum kernpick_status {
  KERNPICK_OK = 0,
  KERNPICK_BAD_INPUT = 1,      // nothing was enqueued, and the context stays usable
  KERNPICK_OUT_OF_MEMORY = 2,  // on the device or the host, or past the scratch limit
  KERNPICK_DEVICE_LOST = 3,    // the context can run nothing more
  KERNPICK_NO_DEVICE = 4,      // there is no OpenCL device, or none of the given name
  KERNPICK_NO_CANDIDATE = 5,   // no kernel both ran and was right
  KERNPICK_DRIVER = 6          // any other failure
} kernpick_status;

// The message of this thread's last failure. It lasts until the next one.
KERNPICK_API const char* kernpick_last_error(void);

// Each destroy function accepts NULL.
KERNPICK_API void kernpick_text_destroy(char* text);

typedef struct kernpick_options kernpick_options;

KERNPICK_API kernpick_status kernpick_options_create(kernpick_options** options);
KERNPICK_API void kernpick_options_destroy(kernpick_options* options);

// Sets a field of kernpick::Options from text, as in ("precision", "tf32"). Times are in seconds,
// or "off"; sizes are in bytes; families are separated by commas.
KERNPICK_API kernpick_status kernpick_options_set(kernpick_options* options, const char* name,
                                                  const char* value);

// As kernpick::Allocator. The first returns NULL if it has no room; `*offset` starts as 0, and must
// end as a multiple of 128.
typedef cl_mem (*kernpick_allocate)(void* user, cl_context context, size_t bytes, size_t* offset);
typedef void (*kernpick_release)(void* user, cl_mem mem, size_t offset);

KERNPICK_API kernpick_status kernpick_options_set_allocator(kernpick_options* options,
                                                            kernpick_allocate allocate,
                                                            kernpick_release release, void* user);

// As kernpick::Progress. The texts last for the call.
typedef void (*kernpick_progress)(void* user, const char* problem, const char* candidate,
                                  size_t index, size_t count);
KERNPICK_API kernpick_status kernpick_options_set_progress(kernpick_options* options,
                                                           kernpick_progress on_progress,
                                                           void* user);

typedef struct kernpick_context kernpick_context;

// On the caller's in-order queue, which is retained; with NULL, on a queue of its own. `options`
// may be NULL too, and is copied.
KERNPICK_API kernpick_status kernpick_context_create(cl_command_queue queue,
                                                     const kernpick_options* options,
                                                     kernpick_context** context);
KERNPICK_API void kernpick_context_destroy(kernpick_context* context);

// These are not retained for the caller.
KERNPICK_API cl_command_queue kernpick_context_queue(const kernpick_context* context);
KERNPICK_API cl_context kernpick_context_opencl(const kernpick_context* context);

// As the methods of kernpick::Context. `count` may be NULL.
KERNPICK_API kernpick_status kernpick_context_finish(const kernpick_context* context);
KERNPICK_API kernpick_status kernpick_context_export_picks(const kernpick_context* context,
                                                           char** exported);
KERNPICK_API kernpick_status kernpick_context_import_picks(kernpick_context* context,
                                                           const char* exported, size_t* count);

// Finishes the searches that the option "background" has left pending. `go_on` may be NULL. If not,
// it is called between their steps, and once it returns 0 the rest stay pending.
KERNPICK_API kernpick_status kernpick_context_wait_for_searches(const kernpick_context* context,
                                                                int (*go_on)(void* user),
                                                                void* user);

typedef struct kernpick_operation kernpick_operation;

// A tensor lies `offset` bytes into either `mem` or `host`. With neither, it is left out.
typedef struct kernpick_tensor {
  const char* name;
  cl_mem mem;
  size_t offset;
  void* host;
} kernpick_tensor;

// Any other argument, such as batch, accumulate, seed or learning_rate. Give the value in one of
// the two fields, and leave the other 0.
typedef struct kernpick_scalar {
  const char* name;
  int64_t integer;
  double real;
} kernpick_scalar;

typedef struct kernpick_tensor_info {
  size_t bytes;  // from its first element to its last; 0 if the call does not use it
  int is_written;
  int is_int32;  // kernpick_operation_tensor_type tells the other types apart
  int has_gaps;  // its strides skip elements
} kernpick_tensor_info;

// As kernpick::DataType.
typedef enum kernpick_type {
  KERNPICK_FLOAT32 = 0,
  KERNPICK_FLOAT16 = 1,
  KERNPICK_BFLOAT16 = 2,
  KERNPICK_INT32 = 3,
  KERNPICK_INT64 = 4,
  KERNPICK_BOOLEAN = 5,
  KERNPICK_UINT8 = 6
} kernpick_type;

typedef enum kernpick_format { KERNPICK_TEXT = 0, KERNPICK_JSON = 1 } kernpick_format;

// `problem` is such as "forward dense batch=64 inputs=256 outputs=150". With a NULL `candidate`
// this is kernpick::Auto, and otherwise kernpick::Fixed. It may outlive its context.
KERNPICK_API kernpick_status kernpick_operation_create(const kernpick_context* context,
                                                       const char* problem, const char* candidate,
                                                       kernpick_operation** operation);
KERNPICK_API void kernpick_operation_destroy(kernpick_operation* operation);

// Searches now, so that the first run need not.
KERNPICK_API kernpick_status kernpick_operation_prepare(kernpick_operation* operation);

// The same, but it calls `go_on(user)` between the steps of a search. Once that returns 0, the
// search is dropped: the status is KERNPICK_OK, and nothing is selected.
KERNPICK_API kernpick_status kernpick_operation_prepare_while(kernpick_operation* operation,
                                                              int (*go_on)(void* user), void* user);

// Enqueues the work and returns. If any tensor is on the host, it also waits for the results.
KERNPICK_API kernpick_status kernpick_operation_run(kernpick_operation* operation,
                                                    const kernpick_tensor* tensors,
                                                    size_t tensor_count,
                                                    const kernpick_scalar* scalars,
                                                    size_t scalar_count);

// What a call with these scalars needs of the named tensor.
KERNPICK_API kernpick_status kernpick_operation_tensor(const kernpick_operation* operation,
                                                       const char* name,
                                                       const kernpick_scalar* scalars,
                                                       size_t scalar_count,
                                                       kernpick_tensor_info* info);
KERNPICK_API kernpick_status kernpick_operation_tensor_type(const kernpick_operation* operation,
                                                            const char* name, kernpick_type* type);

KERNPICK_API kernpick_status kernpick_operation_report(const kernpick_operation* operation,
                                                       kernpick_format format, char** report);

#ifdef __cplusplus
}
#endif
