// All of kernpick: neural network layers on OpenCL, on kernels picked by measurement.
#pragma once

#include <kernpick/auto.hpp>
#include <kernpick/buffer.hpp>
#include <kernpick/cache.hpp>
#include <kernpick/context.hpp>
#include <kernpick/error.hpp>
#include <kernpick/ops/activate.hpp>
#include <kernpick/ops/add.hpp>
#include <kernpick/ops/avg_pool2d.hpp>
#include <kernpick/ops/batch_norm.hpp>
#include <kernpick/ops/conv2d.hpp>
#include <kernpick/ops/conv_transpose2d.hpp>
#include <kernpick/ops/dense.hpp>
#include <kernpick/ops/dropout.hpp>
#include <kernpick/ops/layer_norm.hpp>
#include <kernpick/ops/matmul.hpp>
#include <kernpick/ops/max_pool2d.hpp>
#include <kernpick/ops/optimizers.hpp>
#include <kernpick/ops/softmax.hpp>
#include <kernpick/ops/softmax_cross_entropy.hpp>
#include <kernpick/ops/squared_loss.hpp>
#include <kernpick/options.hpp>
#include <kernpick/problem.hpp>
#include <kernpick/rank.hpp>
#include <kernpick/report.hpp>
