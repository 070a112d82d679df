#include "generator.hpp"

#include <ATen/ATen.h>

#include <cstring>

#include "device.hpp"

namespace kernpick::aten {
namespace {

// The library's numbers follow from a call's seed, so the state is the user's seed and a count of
// calls.
class CountingGenerator final : public c10::GeneratorImpl {
 public:
  explicit CountingGenerator(c10::DeviceIndex index)
      : GeneratorImpl({aten::device_type, index},
                      c10::DispatchKeySet{c10::DispatchKey::PrivateUse1}) {}
  static c10::DeviceType device_type() { return aten::device_type; }

  // Steps of the golden ratio keep the calls of neighbouring seeds apart.
  std::uint64_t next() { return state_.seed + 0x9e3779b97f4a7c15 * state_.calls++; }

  void set_current_seed(std::uint64_t seed) override { state_ = {seed, 0}; }
  [[nodiscard]] std::uint64_t current_seed() const override { return state_.seed; }
  void set_offset(std::uint64_t offset) override { state_.calls = offset; }
  [[nodiscard]] std::uint64_t get_offset() const override { return state_.calls; }
  std::uint64_t seed() override {
    set_current_seed(c10::detail::getNonDeterministicRandom());
    return state_.seed;
  }
  void set_state(const c10::TensorImpl& bytes) override {
    at::detail::check_rng_state(bytes);
    TORCH_CHECK(bytes.numel() == sizeof state_, "a kernpick generator's state has ", sizeof state_,
                " bytes, and this has ", bytes.numel());
    std::memcpy(&state_, bytes.data(), sizeof state_);
  }
  [[nodiscard]] c10::intrusive_ptr<c10::TensorImpl> get_state() const override {
    const at::Tensor bytes = at::empty({sizeof state_}, at::kByte);
    std::memcpy(bytes.data_ptr(), &state_, sizeof state_);
    return bytes.getIntrusivePtr();
  }

 private:
  struct State {
    std::uint64_t seed, calls;
  };

  [[nodiscard]] GeneratorImpl* clone_impl() const override {
    auto* copy = new CountingGenerator{device().index()};
    copy->state_ = state_;
    return copy;
  }

  State state_{c10::default_rng_seed_val, 0};
};

}  // namespace

at::Generator new_generator(c10::DeviceIndex index) {
  return at::make_generator<CountingGenerator>(index);
}

const at::Generator& default_generator(c10::DeviceIndex index) {
  static std::mutex mutex;
  static auto& generators = *new std::map<c10::DeviceIndex, at::Generator>;
  if (index < 0) index = Device::current();
  const std::scoped_lock lock{mutex};
  if (!generators.contains(index)) generators[index] = new_generator(index);
  return generators[index];
}

std::uint64_t next_seed(const std::optional<at::Generator>& given, c10::Device device) {
  auto* generator =
      at::get_generator_or_default<CountingGenerator>(given, default_generator(device.index()));
  const std::scoped_lock lock{generator->mutex_};
  return generator->next();
}

}  // namespace kernpick::aten
