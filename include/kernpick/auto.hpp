#pragma once

#include <memory>
#include <string>

#include <kernpick/context.hpp>
#include <kernpick/interfaces.hpp>
#include <kernpick/report.hpp>

namespace kernpick {

namespace detail {
class Layer;
struct KERNPICK_API ReleaseLayer {
  void operator()(Layer* layer) const;
};
}  // namespace detail

// Implements Forward<Op>, Backward<Op> or BackpropWeights<Op> with the fastest right candidate,
// which it finds on first use.
template <class Interface>
class KERNPICK_API Auto final : public Interface {
 public:
  // Checks the descriptor; builds and runs nothing.
  Auto(const Context& context, const typename Interface::Descriptor& op);

  // Enters the caller's own kernel in the race, ahead of the built-in ones. Call it before the
  // first run.
  void add(const std::string& name, std::unique_ptr<Interface> candidate);

  // Searches now, so that the first run need not.
  void prepare();

  void run(const typename Interface::Args& args) override;

  [[nodiscard]] Report report() const;

 private:
  std::unique_ptr<detail::Layer, detail::ReleaseLayer> layer_;
};

// Implements the same interfaces with one named candidate, which is neither checked nor timed.
template <class Interface>
class KERNPICK_API Fixed final : public Interface {
 public:
  // Builds the candidate. `name` is one that candidates() lists in a standard or thorough search.
  Fixed(const Context& context, const typename Interface::Descriptor& op, const std::string& name);

  void run(const typename Interface::Args& args) override;

  [[nodiscard]] Report report() const;

 private:
  std::unique_ptr<detail::Layer, detail::ReleaseLayer> layer_;
};

}  // namespace kernpick
