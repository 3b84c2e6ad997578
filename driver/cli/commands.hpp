// What each command does. main.cpp parses the command line into these arguments.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace anesim::cli {

struct Arguments {
  std::string subject;  ///< The model, program, file or name that the command takes.
  std::string output;

  std::string target;
  std::vector<std::string> set;
  std::vector<std::string> dims;
  std::vector<std::string> shapes;
  std::vector<std::string> inputs;
  std::optional<std::uint64_t> random;
  std::string policy;
  std::vector<std::string> disable;
  std::vector<std::string> print_after;
  std::vector<std::string> states;
  std::string schedule;
  std::string save_schedule;
  std::string weight_format;
  std::string prune;
  std::string weights;
  std::string activation_format;
  std::string layer;
  std::size_t elements = 32;
  bool explain = false;

  std::string output_dir;
  std::string json;
  std::string csv;
  std::vector<std::string> traces;
  std::string dram_trace;
  std::string report;
  std::vector<std::string> trace_layers;
  std::string other;  ///< The second file of a comparison.
  std::size_t top = 10;
  int jobs = 0;
  bool retry = false;
  int threads = 1;
  std::optional<std::uint64_t> stalls;

  std::string backend = "cpu";
  std::optional<double> max_relative_l2;
  std::optional<double> min_cosine;
  std::optional<double> max_error;
};

/// Each returns the exit status, and throws anesim::Error for refused input.
int run(const Arguments& arguments);
int compile(const Arguments& arguments);
int check(const Arguments& arguments);
int verify(const Arguments& arguments);
int formats(const Arguments& arguments);
int run_sweep(const Arguments& arguments);
int diff(const Arguments& arguments);
int disassemble(const Arguments& arguments);
int assemble(const Arguments& arguments);
int targets(const Arguments& arguments);
int models(const Arguments& arguments);
int operators(const Arguments& arguments);

}  // namespace anesim::cli
