#include "heapling/lab/simulate/load_reader.h"

#include <fmt/format.h>

#include <boost/tokenizer.hpp>
#include <optional>
#include <stdexcept>

#include "heapling/support/text.h"

namespace heapling {
namespace {

constexpr Bytes kFastest = 1024_GiB;  // a second

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> complaint, Arguments&&... arguments) {
  throw std::invalid_argument{fmt::format(complaint, std::forward<Arguments>(arguments)...)};
}

std::vector<std::string> cells_of(const std::string& line) {
  const boost::escaped_list_separator<char> separator{"", ",;\t", "\""};
  std::vector<std::string> cells;
  for (const std::string& cell : boost::tokenizer{line, separator})
    cells.emplace_back(trimmed(cell));
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

struct Column {
  std::size_t index = 0;
  std::string unit{};  // of its bare numbers

  std::string read(const std::vector<std::string>& cells) const {
    if (index >= cells.size()) return "";
    return parse_number(cells[index]) ? cells[index] + unit : cells[index];
  }
};

// Whatever follows the name in a heading is taken as its unit, so that none is overlooked.
Column find_column(const std::vector<std::string>& headings, std::string_view name) {
  std::optional<Column> found;
  for (std::size_t i = 0; i < headings.size(); ++i) {
    const std::size_t at = lower_case(headings[i]).find(name);
    if (at == std::string::npos) continue;
    if (found) refuse("two columns are named {}: keep one", name);
    found = Column{i, headings[i].substr(at + name.size())};
    std::erase_if(found->unit,
                  [](char c) { return std::string_view{" _()[]"}.find(c) != std::string::npos; });
  }
  if (!found) refuse("no column is named {}: the first line must be the heading time,rate", name);
  return *found;
}

class LoadReader {
 public:
  void read(const std::string& line) {
    if (line.find('\0') != std::string::npos)
      refuse("this is not UTF-8 text: save it as CSV in UTF-8");
    if (trimmed(line).find('\r') != std::string::npos)
      refuse("lines end in a bare CR: save it with LF or CRLF");
    const std::vector<std::string> cells = cells_of(line);
    if (cells.empty() || line.starts_with("# ")) return;
    if (width_ == 0) {
      const bool heading = !parse_time(cells.front());
      width_ = heading ? cells.size() : 2;
      if (heading) {
        time_ = find_column(cells, "time");
        rate_ = find_column(cells, "rate");
        return;
      }
    }
    if (cells.size() > width_) {
      refuse("there are {} cells, not {}: write numbers with a decimal point and no commas",
             cells.size(), width_);
    }
    add(time_.read(cells), rate_.read(cells));
  }

  Load finish() {
    if (load_.points.empty() || load_.period() == Seconds{}) {
      refuse("a load needs rows for at least two different times");
    }
    return std::move(load_);
  }

 private:
  void add(const std::string& time_text, const std::string& rate_text) {
    const std::optional<Seconds> time = parse_time(time_text);
    if (!time) refuse("the time cannot be '{}': it takes seconds, or a unit as in 20ms", time_text);
    if (load_.points.empty()) origin_ = *time;
    if (!load_.points.empty() && *time - origin_ < load_.period()) {
      refuse("the time {} is earlier than the one before it: sort the rows by time", time_text);
    }
    load_.points.push_back({*time - origin_, parse_allocation_rate(rate_text)});
  }

  Load load_;
  Column time_{0};
  Column rate_{1};
  std::size_t width_ = 0;
  Seconds origin_{};
};

}  // namespace

BytesPerSecond parse_allocation_rate(std::string_view text) {
  std::string size = lower_case(trimmed(text));
  if (size.ends_with("/s")) size.resize(size.size() - 2);
  // A rate, unlike a size, can hold part of a byte.
  const std::optional<double> bare =
      parse_number(size.ends_with('b') ? size.substr(0, size.size() - 1) : size);
  const std::optional<Bytes> bytes = bare ? to_bytes(*bare) : parse_size(size);
  if (!bytes || *bytes > kFastest) {
    refuse("the rate cannot be '{}': it takes a size per second from 0 to {}, as in 500M", text,
           exact_text(kFastest));
  }
  return *bytes / Seconds{1};
}

Load read_load(std::istream& csv) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  LoadReader reader;
  std::string line;
  for (std::size_t number = 1; std::getline(csv, line); ++number) {
    if (line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
    try {
      reader.read(line);
    } catch (const std::invalid_argument& error) {
      refuse("line {}: {}", number, error.what());
    }
  }
  return reader.finish();
}

}  // namespace heapling
