// Softmax's gradient, for a vector of any width. It needs the sum of a term over the row.
//   LOG  whether the outputs are logarithms
#if LOG
#define TERM_OF(gradient, output) (gradient)
#define SLOPE_OF(gradient, output, sum) ((gradient)-exp(output) * (sum))
#else
#define TERM_OF(gradient, output) ((gradient) * (output))
#define SLOPE_OF(gradient, output, sum) ((output) * ((gradient) - (sum)))
#endif
