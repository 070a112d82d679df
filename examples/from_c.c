// Fits y = 2 a - 3 b + 1 through the C interface.
#include <stdio.h>
#include <stdlib.h>

#include <kernpick/kernpick.h>

static void check(kernpick_status status) {
  if (status == KERNPICK_OK) return;
  fprintf(stderr, "%s\n", kernpick_last_error());
  exit(1);
}

static kernpick_operation* operation(const kernpick_context* context, const char* problem) {
  kernpick_operation* made = NULL;
  check(kernpick_operation_create(context, problem, NULL, &made));
  return made;
}

int main(void) {
  kernpick_context* context = NULL;
  check(kernpick_context_create(NULL, NULL, &context));  // or on your queue, with options
  kernpick_operation* forward =
      operation(context, "forward dense batch=4 inputs=2 outputs=1 bias=true");
  kernpick_operation* loss = operation(context, "backward squared_loss batch=4 size=1");
  kernpick_operation* backprop =
      operation(context, "backprop_weights dense batch=4 inputs=2 outputs=1 bias=true");
  kernpick_operation* sgd = operation(context, "forward sgd size=3");

  // One buffer holds it all, at these offsets in bytes.
  enum { x = 0, target = 32, y = 48, w = 64, b = 72, dw = 76, db = 84, end = 88 };
  float host[end / sizeof(float)] = {1, 1, 1, -1, -1, 1, -1, -1, 0, 6, -4, 2};
  cl_mem all =
      clCreateBuffer(kernpick_context_opencl(context), CL_MEM_COPY_HOST_PTR, end, host, NULL);

  const kernpick_tensor forward_tensors[] = {{"input", all, x, NULL},
                                             {"weights", all, w, NULL},
                                             {"bias", all, b, NULL},
                                             {"output", all, y, NULL}};
  const kernpick_tensor loss_tensors[] = {
      {"input", all, y, NULL}, {"target", all, target, NULL}, {"grad_input", all, y, NULL}};
  const kernpick_tensor backprop_tensors[] = {{"input", all, x, NULL},
                                              {"grad_output", all, y, NULL},
                                              {"grad_weights", all, dw, NULL},
                                              {"grad_bias", all, db, NULL}};
  const kernpick_tensor sgd_tensors[] = {{"grad_weights", all, dw, NULL},
                                         {"weights", all, w, NULL}};
  const kernpick_scalar rate = {.name = "learning_rate", .real = 0.25};
  for (int step = 0; step < 30; ++step) {
    check(kernpick_operation_run(forward, forward_tensors, 4, NULL, 0));
    check(kernpick_operation_run(loss, loss_tensors, 3, NULL, 0));
    check(kernpick_operation_run(backprop, backprop_tensors, 4, NULL, 0));
    check(kernpick_operation_run(sgd, sgd_tensors, 2, &rate, 1));
  }

  float fit[3] = {0};
  const cl_int status = clEnqueueReadBuffer(kernpick_context_queue(context), all, CL_TRUE, w,
                                            sizeof fit, fit, 0, NULL, NULL);
  printf("weights %.3g and %.3g, bias %.3g\n", fit[0], fit[1], fit[2]);

  clReleaseMemObject(all);
  kernpick_operation_destroy(sgd);
  kernpick_operation_destroy(backprop);
  kernpick_operation_destroy(loss);
  kernpick_operation_destroy(forward);
  kernpick_context_destroy(context);
  return status != CL_SUCCESS;
}
