#include "hunt/search/runner.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <iostream>
#include <system_error>

#include <fmt/format.h>

#include "launch/diagnosis.hpp"
#include "launch/preloading.hpp"
#include "support/wording.hpp"

namespace ringside::hunt {
namespace {

constexpr std::size_t kOutputKept = 64 << 10;
constexpr std::size_t kOutputKeptForPatterns = 32 << 20;
constexpr int kMillisecondsBetweenLooks = 100;
constexpr int kMillisecondsToLoad = 20'000;
constexpr std::array<std::string_view, 5> kLibraries{"ringside-hunt", "ringside-no-tsan-1", "ringside-no-tsan-2",
                                                     "ringside-no-tsan-3", "ringside-no-tsan-4"};

void require_success(bool has_succeeded) {
  if (!has_succeeded) throw std::system_error(errno, std::generic_category(), "cannot start the command");
}

bool is_same_file(const struct stat& one, const struct stat& other) {
  return one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

struct stat status_of(int descriptor) {
  struct stat status{};
  fstat(descriptor, &status);
  return status;
}

template <typename Item, std::uint32_t Capacity>
std::vector<Item> copy_of(List<Item, Capacity>& list) {
  return {list.all().begin(), list.all().end()};
}

}  // namespace

Runner::Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Runner::Pipe::Pipe() {
  std::array<int, 2> ends{};
  require_success(pipe2(ends.data(), O_CLOEXEC) == 0);
  read_end = Descriptor(ends[0]);
  write_end = Descriptor(ends[1]);
}

Runner::Runner(const Subject& subject, const StandardInput& input, Output output, const Budget* budget)
    : subject_(subject), output_mode_(output), budget_(budget) {
  const CommandLine& command = subject.command;
  const std::string cannot = "cannot control " + support::shown(command.front()) + ": ";
#if !defined(__x86_64__)
  throw std::runtime_error(cannot + "the hunt runs on x86-64 only");
#endif
  if (const std::optional<std::string> reason = launch::why_nothing_preloads(command.front()))
    throw std::runtime_error(cannot + *reason);
  std::array<int, 2> ends{};
  require_success(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
  channel_ = Descriptor(ends[0]);
  region_.version = Region::kVersion;
  region_.channel = ends[1];
  region_.controller = getpid();
  start_server(input, Descriptor(ends[1]).number());
  if (await_server(kMillisecondsToLoad)) return;
  kill(-server_, SIGKILL);
  end_server();
  throw std::runtime_error(
      output_.empty()
          ? cannot + "it did not load the hunt's library, which needs a 64-bit program on glibc 2.35 or later"
          : cannot + support::printable(output_.substr(0, output_.find('\n'))));
}

Runner::~Runner() {
  stop();
  end_server();
}

void Runner::start_server(const StandardInput& input, int servers_channel) {
  launch::Environment environment = launch::preloading(kLibraries);
  for (auto& [name, value] : environment) {
    const auto tests_own = subject_.environment.find(name);
    if (tests_own != subject_.environment.end()) value += ':' + tests_own->second.value_or("");
  }
  // The value has a fixed length, since the environment's size decides the addresses on the first thread's stack.
  environment[kRegionVariable] = fmt::format("{:010}", memory_.identifier());
  // AddressSanitizer's leak check at exit stops all threads with ptrace.
  environment["ASAN_OPTIONS"] += ":detect_leaks=0";
  // Otherwise clang's allocator reads the clock, which is a step, at points that differ from one run to the next.
  environment["ASAN_OPTIONS"] += ":allocator_release_to_os_interval_ms=-1";
  // One pipe for both standard output and standard error keeps their order.
  const bool keeps_streams_apart =
      output_mode_ == Output::passed_through && !is_same_file(status_of(STDOUT_FILENO), status_of(STDERR_FILENO));
  server_ = fork();
  require_success(server_ >= 0);
  if (server_ != 0) return;

  // In its own session, the program does not get Ctrl-C. The server ends all runs when this process dies, in any way.
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  personality(static_cast<unsigned long>(personality(0xFFFF'FFFF)) | ADDR_NO_RANDOMIZE);
  std::signal(SIGXFSZ, SIG_DFL);
  if (rlimit core{}; output_mode_ == Output::kept && getrlimit(RLIMIT_CORE, &core) == 0) {
    core.rlim_cur = 0;
    setrlimit(RLIMIT_CORE, &core);
  }
  input.become_input(silence_.read_end.number());
  dup2(outputs_[0].write_end.number(), STDOUT_FILENO);
  dup2(outputs_[keeps_streams_apart ? 1 : 0].write_end.number(), STDERR_FILENO);
  fcntl(servers_channel, F_SETFD, 0);
  subject_.enter_surroundings();
  for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
  subject_.execute();
}

void Runner::stop() const noexcept { kill(server_, SIGTERM); }

void Runner::end_server() noexcept {
  channel_ = Descriptor();
  waitpid(server_, nullptr, 0);
}

bool Runner::take_output(std::size_t stream) {
  std::array<char, 1 << 16> bytes;
  const ssize_t count = read(outputs_[stream].read_end.number(), bytes.data(), bytes.size());
  if (count <= 0) return false;
  if (output_mode_ == Output::passed_through && region_.server != 0)
    (stream == 0 ? std::cout : std::cerr).write(bytes.data(), count).flush();
  output_.append(bytes.data(), static_cast<std::size_t>(count));
  // The start of the output is kept as well as the end, since the first error message identifies the failure.
  const std::size_t kept = subject_.rules.needs_whole_output() ? kOutputKeptForPatterns : kOutputKept;
  if (output_.size() > 3 * kept) output_.erase(kept, output_.size() - 2 * kept);
  return true;
}

bool Runner::await_server(int milliseconds) {
  const std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  std::array<pollfd, 3> sources{{{outputs_[0].read_end.number(), POLLIN, 0},
                                 {outputs_[1].read_end.number(), POLLIN, 0},
                                 {channel_.number(), POLLIN, 0}}};
  while (milliseconds < 0 || std::chrono::steady_clock::now() - start < std::chrono::milliseconds(milliseconds)) {
    if (budget_ != nullptr && milliseconds < 0 && budget_->is_over(Budget::Phase::last_runs)) return false;
    if (poll(sources.data(), sources.size(), kMillisecondsBetweenLooks) <= 0) continue;
    bool had_output = false;
    for (std::size_t stream = 0; stream < outputs_.size(); ++stream)
      had_output |= sources[stream].revents != 0 && take_output(stream);
    // poll checks the pipes before the channel, so output may have arrived in between. Check the pipes once more.
    if (had_output || sources[2].revents == 0 || poll(sources.data(), outputs_.size(), 0) != 0) continue;
    char byte = 0;
    if (read(channel_.number(), &byte, 1) != 1) return false;
    if (byte != RaceQuestion::kQuestion) return true;
    byte = suppressions_.covers(region_.question, region_.findings.modules.all()) ? 1 : 0;
    send(channel_.number(), &byte, 1, MSG_NOSIGNAL);
  }
  return false;
}

RunResult Runner::run(const Schedule& schedule, const Orders& orders) {
  if (budget_ != nullptr && budget_->is_over(Budget::Phase::last_runs)) throw Stopped();
  if (subject_.before_each_run) subject_.before_each_run();
  region_.orders = orders;
  region_.racing.assign(schedule.racing);
  region_.breakpoints.assign(schedule.breakpoints);
  region_.faults.assign(schedule.faults);
  region_.turns.assign(schedule.turns);
  region_.choices.assign(schedule.choices);
  if (send(channel_.number(), "!", 1, MSG_NOSIGNAL) != 1 || !await_server()) throw Stopped();

  Findings& findings = region_.findings;
  RunResult result{findings.outcome,
                   {schedule.conditions, schedule.max_silence_ms},
                   copy_of(findings.sites),
                   copy_of(findings.pairs),
                   copy_of(findings.racing),
                   copy_of(findings.notes),
                   copy_of(findings.landmarks),
                   copy_of(findings.breakpoints),
                   copy_of(findings.visited_code)};
  result.outcome.reason.back() = '\0';
  result.output = std::exchange(output_, {});
  subject_.rules.judge(result.outcome, result.output);
  // Dying of an uncaught std::bad_alloc is a correct response to an injected allocation failure.
  if ((result.outcome.verdict == Verdict::signal || result.outcome.verdict == Verdict::exit) &&
      std::ranges::count(findings.faults.all(), Fault::Kind::no_memory, &Fault::kind) != 0 &&
      result.output.find("std::bad_alloc") != std::string::npos)
    result.outcome.verdict = Verdict::passed, result.outcome.status = 0;
  for (const ModulePath& path : findings.modules.all())
    result.modules.emplace_back(path.data(), strnlen(path.data(), path.size()));
  if (result.passed() && orders.plan) {
    result.output.clear();
    return result;
  }
  result.taken.racing = schedule.racing;
  result.taken.turns = copy_of(findings.turns);
  result.taken.choices = copy_of(findings.choices);
  std::ranges::sort(result.taken.choices);
  result.taken.breakpoints = schedule.breakpoints;
  result.taken.faults = copy_of(findings.faults);
  std::ranges::sort(result.taken.faults);
  return result;
}

RunResult Runner::search(const Schedule& setting, const Plan& plan, Tracing tracing) {
  return run(setting, {setting.conditions, plan, tracing, setting.max_silence_ms, 0, std::nullopt});
}

RunResult Runner::follow(const Schedule& schedule, Tracing tracing, std::optional<ProgramNumber> debugged) {
  return run(schedule,
             {schedule.conditions, std::nullopt, tracing, schedule.max_silence_ms, schedule.usual_turns, debugged});
}

}  // namespace ringside::hunt
