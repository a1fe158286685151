#include "cli/convert_command.hpp"

#include <array>
#include <filesystem>

#include <fmt/format.h>

#include "analysis/analysis.hpp"
#include "analysis/finding_message.hpp"
#include "cli/input.hpp"
#include "formats/chrome/export.hpp"
#include "formats/folded/export.hpp"
#include "formats/perfetto/export.hpp"
#include "log/binary/binary_log.hpp"
#include "log/text/fields.hpp"
#include "log/text/writer.hpp"
#include "support/output_file.hpp"
#include "support/progress_line.hpp"

namespace ringside::cli {
namespace {

struct Format {
  std::string_view extension;
  void (*write)(const log::LogFile& file, std::ostream& output);
};

template <void (*kWrite)(const analysis::Analysis&, std::ostream&), std::size_t kRows = 1>
void write_analysed(const log::LogFile& file, std::ostream& output) {
  kWrite(analysis::analyse(file.trace, {}, {.detail = analysis::Detail::families, .rows = kRows}), output);
}

constexpr std::array kFormats{
    Format{".replay", [](const log::LogFile& file, std::ostream& output) { log::write_text_log(file, output); }},
    Format{".ringside", log::write_binary_log},
    Format{".pftrace", write_analysed<formats::write_perfetto>},
    Format{".json", write_analysed<formats::write_chrome_trace>},
    Format{".folded", write_analysed<formats::write_folded_stacks, SIZE_MAX>},
};

Format format_of(const std::filesystem::path& output) {
  std::string known;
  for (const Format& format : kFormats) {
    if (log::is_keyword(output.extension().string(), format.extension)) return format;
    known += fmt::format("{}{}", known.empty() ? "" : ", ", format.extension);
  }
  throw std::invalid_argument(
      fmt::format("the extension of {} names no format; use one of {}", support::shown(output.string()), known));
}

}  // namespace

ExitStatus run_convert(const ConvertOptions& options) {
  const Format format = format_of(options.output);
  const Input input{options.path};
  return input.guard([&] {
    input.refuse_to_replace_with(options.output);
    const log::LogFile file = input.load(support::ProgressLine().callback());
    if (file.script.refusal)
      throw log::InputError(file.script.refusal->line, "nothing to convert: the log expects a refusal");
    support::write_file(options.output, [&](std::ostream& output) { format.write(file, output); });
    // The new file will not show that the input was cut or damaged, so say it here.
    for (const log::Finding& finding : file.trace.read_findings) {
      input.complain(finding.line,
                     fmt::format("{}: {}", log::name_of(finding.kind), analysis::reader_message(finding, file.trace)));
    }
  });
}

}  // namespace ringside::cli
