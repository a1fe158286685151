#include "check/drivers/spin_replay.hpp"

#include <algorithm>

#include <ringside/spin_calibrator.hpp>

namespace ringside::check {
namespace {

using log::SpinRequest;

class SimulatedProcessor final : public Clock {
 public:
  void become(const SpinRequest& request) {
    request_ = request;
    pass(static_cast<double>(request.after));
  }
  void pause(std::uint32_t count) { pass(count * request_.pause_ns); }

  Ticks now() noexcept override {
    constexpr double kFurthest = 9e18;
    pass(request_.read_ns);
    const double ticks = shown_ns_ * (static_cast<double>(request_.frequency) / 1e9);
    return Ticks{static_cast<std::int64_t>(std::clamp(ticks, -kFurthest, kFurthest))};
  }
  Frequency frequency() noexcept override { return request_.frequency; }

 private:
  void pass(double ns) noexcept {
    if (request_.clock != SpinRequest::Clock::frozen)
      shown_ns_ += request_.clock == SpinRequest::Clock::steady ? ns : -ns;
  }

  SpinRequest request_;
  double shown_ns_ = 0;
};

}  // namespace

std::vector<CalibrationResult> replay_spin_requests(std::span<const SpinRequest> requests) {
  SimulatedProcessor processor;
  SpinCalibrator calibrator(processor, [&](std::uint32_t count) { processor.pause(count); });
  std::vector<CalibrationResult> results;
  for (const SpinRequest& request : requests) {
    CalibrationResult& result = results.emplace_back();
    processor.become(request);
    calibrator.request();
    result.ran = calibrator.run_pass([&](double cost) { result.heard.push_back(cost); });
    result.measurements = calibrator.measurements();
    result.counts = calibrator.counts();
  }
  return results;
}

}  // namespace ringside::check
