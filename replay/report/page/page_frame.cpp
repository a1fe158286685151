#include "report/page/page_frame.hpp"

#include <sstream>

namespace ringside::report {

void write_page_around(std::string_view title, std::ostream& output,
                       const std::function<void(support::JsonWriter&)>& write_members) {
  std::ostringstream data;
  support::JsonWriter json(data);
  json.object([&] {
    json.member("file", title);
    write_members(json);
  });
  output << page_opening;
  // A `<` occurs only inside JSON strings. It is escaped, because `</script>` in a name would end the element.
  for (std::string_view rest = data.view(); !rest.empty();) {
    const std::size_t plain = std::min(rest.find('<'), rest.size());
    output << rest.substr(0, plain) << (plain < rest.size() ? "\\u003c" : "");
    rest.remove_prefix(std::min(plain + 1, rest.size()));
  }
  output << page_closing;
}

}  // namespace ringside::report
