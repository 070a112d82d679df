#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <kernpick/kernpick.hpp>

namespace training {

// A list of kernpick calls, each bound to its tensors: a network's forward or backward pass.
class Pass {
 public:
  explicit Pass(kernpick::Context context) : context_(std::move(context)) {}

  template <class Interface>
  void add(const typename Interface::Descriptor& op, typename Interface::Args args) {
    const auto layer = std::make_shared<kernpick::Auto<Interface>>(context_, op);
    const auto run_layer = [layer, args](std::optional<std::int64_t> batch,
                                         [[maybe_unused]] bool training) {
      auto batch_args = args;
      batch_args.batch = batch;
      if constexpr (requires { args.training; }) batch_args.training = training;
      layer->run(batch_args);
    };
    calls_.push_back({run_layer, [layer] { return layer->report(); }});
  }

  // With no batch, each call has its descriptor's.
  void run(std::optional<std::int64_t> batch = {}, bool training = true) {
    for (const Call& call : calls_) call.run(batch, training);
  }

  void append_reports(std::vector<kernpick::Report>& reports) const {
    for (const Call& call : calls_) reports.push_back(call.report());
  }

 private:
  struct Call {
    std::function<void(std::optional<std::int64_t>, bool)> run;
    std::function<kernpick::Report()> report;
  };

  kernpick::Context context_;
  std::vector<Call> calls_;
};

}  // namespace training
