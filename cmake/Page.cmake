# Joins the report's page, its scripts and Chart.js into one source file, so that a report needs
# no other file and no network.
find_file(HEAPLING_CHART_JS chart.min.js REQUIRED PATH_SUFFIXES share/javascript/chart.js
          DOC "Chart.js 3, as one script (Debian's libjs-chart.js)")

function(heapling_embed_page target)
  set(folder ${PROJECT_SOURCE_DIR}/report/page)
  file(GLOB parts CONFIGURE_DEPENDS ${folder}/*.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
               ${parts} ${folder}/page.css ${folder}/page.html ${HEAPLING_CHART_JS})
  set(scripts "")
  foreach(part IN LISTS parts)
    file(READ ${part} script)
    string(APPEND scripts "${script}")
  endforeach()
  file(READ ${HEAPLING_CHART_JS} library)
  file(READ ${folder}/page.css style)
  file(READ ${folder}/page.html page)
  set(results [[)page"sv;
const std::string_view kPageTail = R"page(]])
  string(CONFIGURE "${page}" page @ONLY)
  file(CONFIGURE OUTPUT page_text.cpp @ONLY CONTENT [[
#include "heapling/report/page/report_page.h"
#pragma GCC diagnostic ignored "-Woverlength-strings"
namespace heapling {
using namespace std::literals;
const std::string_view kPageHead = R"page(@page@)page"sv;
}
]])
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page_text.cpp)
endfunction()
