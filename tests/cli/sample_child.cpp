// What the tests of run_child start. Its first argument says what it does.
#include <chrono>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <string>
#include <thread>

int main(int argc, char** argv) {
  const std::string task = argc > 1 ? argv[1] : "";
  if (task == "exit") return std::stoi(argv[2]);
  if (task == "echo") {
    for (int index = 2; index < argc; ++index) std::cout << '[' << argv[index] << ']';
    std::cerr << (std::cin.get() == EOF ? "no input" : "input");
  }
  if (task == "crash") {
    std::cout << "last words" << std::flush;
    volatile int* volatile nowhere = nullptr;
    *nowhere = 1;
  }
  if (task == "grow") {  // a file, for a minute
    for (int step = 0; step < 6000; ++step) {
      std::ofstream{argv[2], std::ios::app} << '.';
      std::this_thread::sleep_for(std::chrono::milliseconds{10});
    }
  }
  return 0;
}
