#include "heapling/report/report_page.h"

#include <algorithm>

namespace heapling {

std::string report_html(std::span<const ResultFile> files) {
  const auto is_cell = [](const ResultFile& file) { return file.notes.cell.has_value(); };
  const bool is_sweep = files.size() > 1 && std::ranges::all_of(files, is_cell);
  std::string html{kPageHead};
  html += '[';
  for (const ResultFile& original : files) {
    ResultFile file = original;
    if (is_sweep) file.detail.clear();
    if (&original != files.data()) html += ',';
    // In JSON a '<' can only be inside a string, where its escape means the same.
    for (const char c : result_file_text(file)) {
      c == '<' ? html += "\\u003c" : html += c;
    }
  }
  html += ']';
  return html += kPageTail;
}

}  // namespace heapling
