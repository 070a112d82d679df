#pragma once

#include <span>
#include <string>
#include <vector>

namespace training {

// The ranks of an MPI job. Every rank must make the same calls to gather and sum, in the same
// order. A failure of MPI itself ends the job, as it does by default.
class World {
 public:
  World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int rank_on_machine() const { return rank_on_machine_; }

  // Every rank's text, in the order of the ranks.
  [[nodiscard]] std::vector<std::string> gather(const std::string& mine) const;

  // Replaces each value with its sum over the ranks.
  static void sum(std::span<float> values);

  // Ends every rank, including those that wait for this one.
  [[noreturn]] void abort(const std::string& reason) const;

 private:
  int rank_ = 0;
  int size_ = 1;
  int rank_on_machine_ = 0;
};

}  // namespace training
