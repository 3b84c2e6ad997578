// Prints the engine cycles of ResNet-50 on the m1 target.
#include <anesim/driver/anesim.hpp>

#include <iostream>

int main() {
  try {
    const anesim::Run run = anesim::run(anesim::Model::load("resnet50"), {.target = "m1"});
    std::cout << run.result.engine_cycles.count << '\n';
  } catch (const anesim::Error& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
