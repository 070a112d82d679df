// What the examples' command lines share.
#pragma once

#include <CLI/CLI.hpp>

#include <exception>
#include <functional>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include <kernpick/data_type.hpp>

namespace training {

// The first choice is the default.
template <class Value>
void add_choice(CLI::App& app, const std::string& flag, Value& value, const std::string& help,
                const std::vector<std::pair<std::string, Value>>& choices) {
  const std::map<std::string, Value> by_name{choices.begin(), choices.end()};
  app.add_option_function<std::string>(
         flag, [by_name, &value](const std::string& name) { value = by_name.at(name); }, help)
      ->check(CLI::IsMember(choices))
      ->default_str(choices.front().first);
}

inline void add_type_choice(CLI::App& app, kernpick::DataType& type) {
  using kernpick::DataType;
  add_choice(app, "--type", type, "Of activations; weights stay float32",
             {{"float32", DataType::float32},
              {"float16", DataType::float16},
              {"bfloat16", DataType::bfloat16}});
}

// Prints the error, if there is one.
inline int exit_status_of(const std::string& program, const std::function<void()>& work) {
  try {
    work();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << program << ": " << error.what() << '\n';
    return 1;
  }
}

}  // namespace training
