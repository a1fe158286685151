// Under `ringside record`, trace points also go to the recorder, whose file then has them beside the context switches.
#pragma once

#include <ringside/detail/trace_record.hpp>

namespace ringside::detail {

[[nodiscard]] bool has_recorder() noexcept;
void tell_recorder(TracePoint point) noexcept;

}  // namespace ringside::detail
