// How each kind of layer joins the forward and the backward pass.
#pragma once

#include <kernpick/kernpick.hpp>

#include "training/architecture.hpp"
#include "training/pass.hpp"

namespace training {

// What flows between two layers.
struct Link {
  kernpick::Memory value{};
  kernpick::Memory gradient{};  // null if no earlier layer has anything to learn
  bool has_gradient = false;    // whether the backward pass, so far, has written to it
};

// Where one layer finds its data.
struct Wiring {
  Link* input = nullptr;
  Link* shortcut = nullptr;  // an Add's second input
  Link* output = nullptr;
  kernpick::Memory parameters{};  // the weights, then the bias
  kernpick::Memory gradients{};
  kernpick::Memory running{};  // batch normalisation's means, then its variances
};

void add_forward(Pass& pass, const Layer& layer, const Wiring& wiring);
void add_backward(Pass& pass, const Layer& layer, const Wiring& wiring);

}  // namespace training
