// One HTML file that needs nothing else. Its markup, style and script are the files in web/, and all that comes from
// the user is data, which the script puts on the page as text.
#pragma once

#include <functional>
#include <ostream>
#include <string_view>

#include "support/json_writer.hpp"

namespace ringside::report {

/// The script tells which kind of page to draw from the members that the data has.
void write_page_around(std::string_view title, std::ostream& output,
                       const std::function<void(support::JsonWriter&)>& write_members);

/// The page before and after its data, which the build makes from web/.
extern const std::string_view page_opening;
extern const std::string_view page_closing;

}  // namespace ringside::report
