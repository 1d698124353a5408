#include "heapling/report/page/report_page.h"

#include <algorithm>

namespace heapling {

bool is_sweep(std::span<const ResultFile> files) {
  const auto is_cell = [](const ResultFile& file) { return file.notes.cell.has_value(); };
  return files.size() > 1 && std::ranges::all_of(files, is_cell);
}

std::string report_html(std::span<const ResultFile> files) {
  const bool sweep = is_sweep(files);
  std::string html{kPageHead};
  html += '[';
  for (const ResultFile& original : files) {
    ResultFile file = original;
    if (sweep) file.detail.clear();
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
