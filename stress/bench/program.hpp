#pragma once

#include <string>
#include <vector>

namespace ringside::bench {

std::string built_program(const std::string& name);

/// Returns the peak resident kilobytes, and throws unless the program succeeds. A child's peak starts from its
/// parent's, so measure memory while this process is still small.
long run_quietly(std::vector<std::string> words);

}  // namespace ringside::bench
