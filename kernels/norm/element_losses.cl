// The loss of an input and its target, for a vector of any width.
//   IS_BINARY  whether it is the binary cross-entropy of a logit; else the squared difference
#if IS_BINARY
#define LOSS_OF(x, target) (fmax(x, 0.0f) - (x) * (target) + log1p(exp(-fabs(x))))
#else
#define LOSS_OF(x, target) (((x) - (target)) * ((x) - (target)))
#endif
