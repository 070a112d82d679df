// Every candidate of every operation against the results that tests/torch/make_cases.py stored.
#include <nlohmann/json.hpp>

#include <bit>
#include <fstream>
#include <set>
#include <sstream>

#include "api/layer.hpp"
#include "kernels/examine.hpp"
#include "ops/operations.hpp"

namespace kernpick::test {
namespace {

using Json = nlohmann::json;

std::vector<double> numbers_in(const Json& tensors, std::string_view name) {
  std::istringstream text{tensors.at(std::string{name}).get<std::string>()};
  std::vector<double> numbers;
  for (std::string word; text >> word;) numbers.push_back(std::stod(word));
  return numbers;
}

Operand operand_of(const Json& stored, const detail::Tensor& tensor) {
  const bool is_integer = tensor.type == DataType::int32;
  const auto bits_of = [](double number) { return std::bit_cast<float>(static_cast<int>(number)); };
  const double within = is_integer ? 0 : stored.at("within").get<double>();
  Operand operand{.tolerance = {within, within}};
  if (tensor.is_result()) {
    for (const double number : numbers_in(stored.at("exact"), tensor.name))
      operand.exact.push_back(is_integer ? bits_of(number) : number);
  }
  const bool is_never_added_to = tensor.name == "log_sum_exp" || tensor.name == "pre_activation" ||
                                 tensor.name.starts_with("saved_");
  if (tensor.use == detail::Tensor::Use::written) {
    if (is_never_added_to) operand.values.assign(operand.exact.size(), 0);
    return operand;
  }
  for (const double number : numbers_in(stored.at("given"), tensor.name))
    operand.values.push_back(is_integer ? bits_of(number) : static_cast<float>(number));
  return operand;
}

class PyTorch : public Examiner {
 protected:
  static void expect_agreement(const Json& stored) {
    const detail::Task task = detail::parse_task(stored.at("problem").get<std::string>());
    detail::Call call = task.arguments->defaults;
    call.training = stored.value("training", true);
    for (auto number = call.scalars.begin();
         const detail::Scalar& scalar : task.arguments->scalars) {
      const std::string name{scalar.name};
      if (scalar.is_real) {
        number->real = stored.value(name, number->real);
      } else {
        number->integer = static_cast<std::int64_t>(stored.value(name, std::uint64_t{0}));
      }
      ++number;
    }
    expect_agreement(stored, task, call);
    call.accumulate = true;
    if (task.batch > 0) expect_agreement(stored, task, call);
  }

  static void expect_agreement(const Json& stored, const detail::Task& task, detail::Call call) {
    detail::Request request = call.request(task.batch);
    for (std::size_t slot = 0; const std::string_view name : task.arguments->tensors)
      request.omitted[slot++] =
          !stored.at("given").contains(name) && !stored.at("exact").contains(name);
    std::vector<Operand> operands;
    std::vector<std::size_t> slots;
    for (std::size_t slot = 0; const auto& tensor : task.tensors(request, Precision::float32)) {
      if (tensor.is_used()) {
        operands.push_back(operand_of(stored, tensor));
        slots.push_back(slot);
      }
      ++slot;
    }
    for (const std::string& name : usable(candidates(context(), Problem{task.text}))) {
      detail::Layer layer{context(), task};
      layer.fix(name);
      const auto run = [&](std::span<const Memory> tensors) {
        for (std::size_t i = 0; i < slots.size(); ++i) call.tensors[slots[i]] = tensors[i];
        layer.run(call);
      };
      EXPECT_TRUE(
          check_call(context(), operands, {!call.accumulate, call.accumulate}, run, nullptr))
          << task.text << " with " << name << ", training " << call.training;
    }
  }
};
INSTANTIATE_TEST_SUITE_P(, PyTorch, testing::Values(Guise::own, Guise::gpu),
                         testing::PrintToStringParamName());

TEST_P(PyTorch, AgreesOnEveryStoredCase) {
  const Json file = Json::parse(std::ifstream{"tests/torch/cases.json"});
  std::set<std::string> operations;
  for (const Json& stored : file.at("cases")) {
    std::string direction, operation;
    std::istringstream{stored.at("problem").get<std::string>()} >> direction >> operation;
    operations.insert(operation);
    expect_agreement(stored);
  }
  EXPECT_EQ(operations.size(), kernpick::operations().size());
}

}  // namespace
}  // namespace kernpick::test
